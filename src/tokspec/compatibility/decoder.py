"""Compare two decoders by what they do to the tokens that both vocabularies have."""

import re
from collections.abc import Callable, Iterator

from tokspec import bytelevel
from tokspec.compatibility.change import Change
from tokspec.compatibility.meanings import IdMatch
from tokspec.compatibility.stages import PROBES, with_regex
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.decoder import WORD_END
from tokspec.pipeline.hf import Json, escape

_LITERAL = r"(?:\\\W|[^\\^$.*+?()\[\]{}|])+"
# The steps that pipeline/decoder.py writes for added tokens.
_GUARD = re.compile(rf"\\A({_LITERAL})\\z")
_AFTER_TOKENS = re.compile(rf"\(\?<=({_LITERAL}(?:\|{_LITERAL})*)\) ")
_FUSE = {"type": "Fuse"}


def decoder_changes(old: Bundle, new: Bundle, match: IdMatch) -> Iterator[Change]:
    if old.steps("decoder") == new.steps("decoder"):
        return
    shared = set(map(old.vocabulary.tokens.__getitem__, match.new_ids))
    before, after = (_normal_steps(bundle, shared) for bundle in (old, new))
    if not (old.config and new.config):  # A vocab.txt cannot say this.
        before, after = ([step | {"cleanup": None} for step in each] for each in (before, after))
    if before == after:
        return

    def decoding(bundle: Bundle, renumber: Callable[[int], int]) -> Callable[[str], str]:
        def decode(text: str) -> str:
            ids = (number for number in old.encode(text).ids if number in match.new_ids)
            return bundle.backend.decode(list(map(renumber, ids)), skip_special_tokens=False)

        return decode

    rule = None if before else "the old one had none"
    if before == [step for step in after if step in before or not _repairs_bytes(step)]:
        rule = rule or "it only repairs added tokens that the old one garbled"
    change = Change("decoder", before, after, rule=rule)
    texts = [*PROBES, "Yes , it 's so . Do n't !", *(f"a {token} b" for token in old.added_ids)]
    yield change.illustrated(decoding(old, int), decoding(new, match.new_ids.__getitem__), texts)


def _normal_steps(bundle: Bundle, shared: set[str]) -> list[Json]:
    """Write each step in one way, and leave out what serves only tokens that are not `shared`."""
    steps: list[Json] = []
    are_whole = True  # No step so far has joined or rewritten the shared tokens.
    for step in map(with_regex, bundle.steps("decoder")):
        regex = step.get("pattern", {}).get("Regex", "")
        if are_whole and (guard := _GUARD.fullmatch(regex)):
            steps += [step] if _unescaped(guard[1]) in shared else []
            continue
        are_whole = False
        if regex.startswith(WORD_END) and not any(WORD_END in s.get("content", "") for s in steps):
            continue
        if listed := _AFTER_TOKENS.fullmatch(regex):
            only_here = set(map(escape, bundle.added_ids.keys() - shared))
            step = step | {
                "pattern": {"after": sorted({*re.findall(_LITERAL, listed[1])} - only_here)}
            }
        elif step["type"] == "ByteLevel":  # It reads none of its options.
            step = {"type": "ByteLevel"}
        elif step["type"] == "Metaspace":
            strips = step["prepend_scheme"] != "never"
            step = {"type": "Metaspace", "replacement": step["replacement"], "strips": strips}
        if regex.startswith(WORD_END) and "after" in steps[-1].get("pattern", {}):
            steps.insert(-1, step)  # The two remove different spaces. Builds write either order.
        elif step != _FUSE or _FUSE not in steps:
            steps.append(step)
    # The pieces are joined in the end, with spaces only if there is no decoder at all.
    while len(steps) > 1 and steps[-1] == _FUSE:
        steps.pop()
    return steps or ([_FUSE] if bundle.tokenizer_json["decoder"] else [])


def _repairs_bytes(step: Json) -> bool:
    """Tell whether a step keeps ByteLevel from reading an added token's letters as bytes."""
    guard = _GUARD.fullmatch(step.get("pattern", {}).get("Regex", ""))
    return bool(guard and step["content"] == bytelevel.to_unicode(_unescaped(guard[1]).encode()))


def _unescaped(literal: str) -> str:
    return re.sub(r"\\(\W)", r"\1", literal)
