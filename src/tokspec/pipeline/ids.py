"""Which token gets which id."""

import re

from tokspec import bytelevel
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import RESERVED, unused_names

_RESERVED_NAME = re.compile(re.escape(RESERVED).replace(r"\{\}", r"\d+"))


def merged_characters(spec: Spec) -> list[str]:
    """Added tokens that would be taken for a byte, such as é. They become merges instead."""
    texts = (token.content for token in spec.ordinary_tokens() if len(token.content) == 1)
    return [text for text in texts if spec.is_byte_level and bytelevel.is_misread(text)]


def fixed_tokens(spec: Spec) -> set[str]:
    """The tokens that have an id whatever is learned."""
    named = {token.content for token in spec.named_tokens()}.difference(merged_characters(spec))
    return named.union(bytelevel.FALLBACK_TOKENS if spec.model.falls_back else ())


def unlearnable_tokens(spec: Spec) -> set[str]:
    """The fixed tokens that ordinary text must never turn into."""
    plain = (token.content for token in spec.ordinary_tokens())
    return fixed_tokens(spec).difference(t for t in plain if t.isascii() or not spec.is_byte_level)


def place(tokens: list[str], spec: Spec) -> tuple[list[str], list[str]]:
    """Every token in id order, and the reserved ones that had to be added among them.

    Those fill the ids below a pinned one, and round the size up to `pad_to_multiple_of`.
    """
    fixed = fixed_tokens(spec)
    named = [token for token in spec.named_tokens() if token.content in fixed]
    pinned = {token.id: token.content for token in named if token.id is not None}
    body = [*bytelevel.FALLBACK_TOKENS] if spec.model.falls_back else []
    if spec.model.is_fixed:
        body = list(dict.fromkeys([*tokens, *body]))
    else:
        body += [token for token in tokens if token not in fixed]
    placed = set(pinned.values())
    body = [token for token in body if token not in placed]
    placed.update(body)
    loose = [token for token in named if token.content not in placed]
    first = [token.content for token in loose if token.position == "first"]
    last = [token.content for token in loose if token.position == "last"]

    filled = len(first) + len(body) + len(last) + len(pinned)
    size = max(filled, max(pinned, default=0) + 1)
    size += -size % (spec.model.pad_to_multiple_of or 1)
    spare = unused_names(placed | fixed)
    fillers = [next(spare) for _ in range(size - filled)]
    flowing = iter([*first, *body, *fillers, *last])
    ordered = [pinned.get(i) or next(flowing) for i in range(size)]
    if spec.model.is_fixed:  # It may be an earlier build's, whose reserved tokens stay special.
        fillers = [token for token in ordered if is_reserved(token) and token not in fixed]
    return ordered, fillers


def is_reserved(token: str) -> bool:
    return bool(_RESERVED_NAME.fullmatch(token))
