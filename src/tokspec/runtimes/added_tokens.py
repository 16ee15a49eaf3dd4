"""Find added tokens that a runtime matches differently from `tokenizers`."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.facts import Mismatch, facts_of

_EXAMPLES = {"single_word": "x{}x", "lstrip": "a {}", "rstrip": "{} a", "normalized": "a {} b"}


def flag_mismatches(
    bundle: Bundle, runtime: str, lstrip: Collection[str] = ()
) -> Iterator[Mismatch]:
    """Report the first token with each flag that the runtime ignores, if the flag has an effect.

    The runtime does strip the space before the tokens in `lstrip`.
    """
    idle = {"lstrip", "rstrip"} if bundle.spacing.drops_spaces else set()
    if not bundle.tokenizer_json["normalizer"]:
        idle.add("normalized")
    for flag in (flag for flag in facts_of(runtime).ignored_flags if flag not in idle):
        flagged = [token.content for token in bundle.added_tokens if getattr(token, flag)]
        if text := next((text for text in flagged if flag != "lstrip" or text not in lstrip), None):
            example = _EXAMPLES[flag].format(text)
            yield Mismatch(
                f"matches added tokens plainly, and {text} has {flag}: see {example!r}",
                f"Set {flag}: false on that token in a spec.",
                "token",
            )


def overlap_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    """Report the pairs of added tokens that can overlap, such as NumPy and PyTorch."""
    if pairs := [f"{right} and not {left} in {text!r}" for left, right, text in _overlaps(bundle)]:
        cause = f"looks for the longest added token first, and finds {'; '.join(pairs)}"
        yield Mismatch(cause, "For words, use model.require. Otherwise rename one.", "limit")


def _overlaps(bundle: Bundle) -> Iterator[tuple[str, str, str]]:
    """Yield two tokens and a text in which they overlap, if the right one is found first."""
    tokens = sorted(bundle.added_ids, key=lambda token: -len(token.encode()))
    by_beginning = defaultdict(list)
    for token in tokens:
        for end in range(1, len(token)):
            by_beginning[token[:end]].append(token)
    for left in tokens:
        longer = by_beginning.get(left, ())
        for start in range(1, len(left)):
            for right in by_beginning.get(left[start:], ()):
                text = left[:start] + right
                is_rival = right != left and len(right.encode()) >= len(left.encode())
                # Both runtimes would match a longer token that starts the text.
                if is_rival and text.find(right) == start and not text.startswith(tuple(longer)):
                    yield left, right, text
