"""Note where a word in `added_tokens` would be better off in `model.require`."""

from tokspec.checks.findings import first_few
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import expand

_MOST_DECODER_STEPS = 100


def note_added_words(spec: Spec, bundle: Bundle, progress: Progress) -> None:
    words = [token.content for token in expand(spec.added_tokens) if token.content[0].isalnum()]
    if found := [word for word in words if _leaves_a_space(word, bundle)]:
        progress.note(
            f"In added_tokens, {first_few(found)} cannot include the space before a word, so that "
            "space is a token of its own. To make each word one token, list it in model.require."
        )
    if found := [word for word in words if _divides_a_longer_word(word, bundle)]:
        progress.note(
            f"In added_tokens, {first_few(found)} will decode with a space after it, even where "
            "the text had none. To keep the text as it is, list each word in model.require."
        )
    if spec.added_tokens and (steps := len(bundle.steps("decoder"))) > _MOST_DECODER_STEPS:
        progress.note(
            f"The decoder has {steps:,} steps, which makes decoding many times slower: each added "
            "word that it would garble needs one. A word in model.require needs none."
        )


def _leaves_a_space(word: str, bundle: Bundle) -> bool:
    ids = bundle.encode(f"a {word}").ids
    return list(map(bundle.bytes_of_id, ids[-2:])) == [b" ", word.encode()]


def _divides_a_longer_word(word: str, bundle: Bundle) -> bool:
    """Tell whether decoding puts a space after the word, but not after its last letter alone."""

    def gains_a_space(text: str) -> bool:
        return bundle.backend.decode(bundle.encode(text).ids).strip().count(" ") > text.count(" ")

    return gains_a_space(word + word[0]) and not gains_a_space(word[-1] + word[0])
