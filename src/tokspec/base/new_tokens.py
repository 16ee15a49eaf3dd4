"""Which id a spec's new tokens get, beside those of a base."""

from collections.abc import Iterator
from dataclasses import replace

from tokspec import bytelevel
from tokspec.pipeline import hf, ids
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec import tree
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import RESERVED, unused_names
from tokspec.spec.tree import Problem


def place_after(tokens: list[str], spec: Spec) -> tuple[list[str], list[str]]:
    """Every token in id order, and the reserved ones that fill gaps and round the size up.

    No token of `tokens` moves. Only a reserved one gives up its id, to a token pinned there.
    """
    id_of = {text: number for number, text in enumerate(tokens)}
    if problems := list(_taken_ids(spec, tokens, id_of)):
        raise tree.refusal(problems)
    new = [token for token in hf.matched_tokens(spec) if token.content not in id_of]
    pinned = {token.id: token.content for token in new if token.id is not None}
    loose = [token.content for token in new if token.id is None]
    filled = len(tokens) + len(loose) + sum(number >= len(tokens) for number in pinned)
    size = max(filled, max(pinned, default=0) + 1)
    size += -size % (spec.model.pad_to_multiple_of or 1)
    spare = unused_names({*tokens, *(token.content for token in new)})
    fillers = [next(spare) for _ in range(size - filled)]
    flowing = iter([*loose, *fillers])
    placed = [pinned.get(number, text) for number, text in enumerate(tokens)]
    return placed + [pinned.get(i) or next(flowing) for i in range(len(tokens), size)], fillers


def _taken_ids(spec: Spec, tokens: list[str], id_of: dict[str, int]) -> Iterator[Problem]:
    for token in spec.named_tokens():
        text, number = token.content, token.id
        if number is None or id_of.get(text) == number:
            continue
        if text in id_of:
            what = f"{text} asks for id {number}, but it has id {id_of[text]} already."
            yield Problem(token.origin("id"), what, "Remove the id.")
        elif number < len(tokens) and not tokens[number].startswith(RESERVED.partition("{")[0]):
            what = f"{text} asks for id {number}, which is {tokens[number]}."
            fix = f"Use an id from {len(tokens)} on, or take that one with special_tokens.rename."
            yield Problem(token.origin("id"), what, fix)


def refuse_misread_tokens(vocabulary: Vocabulary, old: set[str], spec: Spec) -> None:
    """In a byte-level vocabulary, a new token must not be the spelling of some other bytes."""
    taken = {*vocabulary.tokens, *bytelevel.ALPHABET} - old if spec.is_byte_level else set()
    problems = [
        Problem(
            token.origin(),
            f"{token.content} stands for other bytes in the base's byte-level vocabulary.",
            f"Use a longer token, such as <{token.content}>.",
        )
        for token in spec.named_tokens()
        if token.content in taken
        and bytelevel.is_misread(token.content)
        and token.content not in ids.merged_characters(spec)
    ]
    if problems:
        raise tree.refusal(problems)


def with_merged_characters(vocabulary: Vocabulary, spec: Spec) -> Vocabulary:
    """An added token such as é would be taken for a byte, so it becomes a merge of its two."""
    known = set(vocabulary.tokens)
    spelled = (bytelevel.to_unicode(text.encode()) for text in ids.merged_characters(spec))
    new = [text for text in spelled if text not in known]
    if new and spec.model.type != "BPE":
        what = "an added token of one non-ASCII letter would stand for a byte in this base."
        raise tree.refusal([Problem(spec.origin("added_tokens"), what, "Use a longer token.")])
    merges = [(text[0], text[1]) for text in new]
    return replace(vocabulary, tokens=vocabulary.tokens + new, merges=vocabulary.merges + merges)
