"""Find added tokens that a runtime matches differently from `tokenizers`."""

import re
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
    """Report two tokens that overlap, where the right one would be found first."""
    tokens = sorted(bundle.added_ids, key=lambda token: -len(token.encode()))
    by_first = defaultdict(list)
    for token in tokens:
        by_first[token[0]].append(token)
    for left in tokens:
        for start in range(1, len(left)):
            rights = (
                each for each in by_first.get(left[start], ()) if each.startswith(left[start:])
            )
            for right in rights:
                text = left[:start] + right
                is_rival = right != left and len(right.encode()) >= len(left.encode())
                if is_rival and text.find(right) == start and not _has_longer(text, left, tokens):
                    yield Mismatch(
                        f"looks for the longest added token first, and finds {right} in {text!r}, "
                        f"not {left}",
                        "Rename one of the two.",
                        "token",
                    )
                    return


def _has_longer(text: str, left: str, tokens: list[str]) -> bool:
    """Tell whether the text starts with a longer token than `left`, which both would match."""
    found = re.match("|".join(map(re.escape, tokens)), text)
    return found is not None and found[0] != left
