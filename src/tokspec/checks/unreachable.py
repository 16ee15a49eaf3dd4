"""Some text gives each token. One that none gives is a row of the model that is never trained."""

import re
from collections.abc import Callable, Iterator

from tokspec.checks.findings import Finding, first_few, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function
from tokspec.pipeline.spacing import Spacing

# Spare slots and byte tokens, which are not meant to be text: [unused0], <|reserved_0|>, <0x41>.
_PLACEHOLDER = re.compile(r"\[\w+\]|<[!-~]+>", re.ASCII)
_NEIGHBOURS = ("", "s", ".", " ", "1", "\n")


def check_reach(bundle: Bundle) -> Iterator[Finding]:
    model = bundle.tokenizer_json["model"]
    tokens = [
        t for t in bundle.model.ids if not (t in bundle.added_ids or _PLACEHOLDER.fullmatch(t))
    ]
    prefix = model.get("continuing_subword_prefix") or ""
    suffix = model.get("end_of_word_suffix") or ""
    bare = {token: token.removeprefix(prefix).removesuffix(suffix) for token in tokens}
    if model["type"] == "BPE" and not model["ignore_merges"]:
        if prefix or suffix:
            made = {left + right.removeprefix(prefix) for left, right in model["merges"]}
            unmade = [token for token in tokens if len(bare[token]) > 1 and token not in made]
        else:
            tokenize = bundle.backend.model.tokenize
            unmade = [token for token in tokens if len(token) > 1 and len(tokenize(token)) > 1]
        if unmade:
            tokens = sorted(set(tokens).difference(unmade), key=bundle.model.ids.__getitem__)
            what = f"no merges lead to {_listed(unmade)}"
            fix = "They only waste ids. To add words, use added_tokens or adapt.extend_by."
            yield warning("unreachable", what, fix)
    survives = _survival_test(bundle)
    if stopped := [token for token in tokens if not survives(bare[token])]:
        what = f"the normalizer or the pre-tokenizer changes or cuts the text of {_listed(stopped)}"
        fix = "They only waste ids, unless this is not the pipeline that they were learned with."
        yield warning("unreachable", what, fix)


def _listed(tokens: list[str]) -> str:
    return f"{first_few(tokens)}, so no text gives {'them' if tokens[1:] else 'it'}."


def _survival_test(bundle: Bundle) -> Callable[[str], bool]:
    """A test of whether a token's letters can reach the model within one word."""
    words, spacing = words_function(bundle.backend), Spacing.of(bundle.backend)

    def survives(token: str) -> bool:
        try:
            text = spacing.readable(token)
        except UnicodeError:  # Not spelled in bytes.
            return False
        if "\ufffd" in text:  # Part of a character.
            return True
        contexts = (before + text + after for after in _NEIGHBOURS for before in _NEIGHBOURS)
        return not token or any(token in word for text in contexts for word in words(text))

    return survives
