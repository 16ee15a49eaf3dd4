"""Post-processor templates, which name tokens and roles but never ids."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tokspec.spec.schema.components import Framing, PostProcessor, TemplateProcessing


class Slot(NamedTuple):
    """`$A`, `$B`, a role such as `$cls_token`, or a token's text."""

    name: str
    type_id: int = 0

    @property
    def is_text(self) -> bool:
        return self.name in ("$A", "$B")

    def __str__(self) -> str:
        return f"{self.name}:{self.type_id}" if self.type_id else self.name


def parse_template(template: str) -> list[Slot]:
    """
    >>> parse_template("[CLS] $A $B:1")
    [Slot(name='[CLS]', type_id=0), Slot(name='$A', type_id=0), Slot(name='$B', type_id=1)]
    """
    slots = []
    for piece in template.split():
        if short := re.fullmatch(r"\$(\d{0,9})", piece):
            piece = f"$A:{short[1] or 0}"
        typed = re.fullmatch(r"(.+):(\d{1,9})", piece)
        name, type_id = (typed[1], int(typed[2])) if typed else (piece, 0)
        slots.append(Slot({"$a": "$A", "$b": "$B", "$": "$A"}.get(name, name), type_id))
    return slots


def token_named(name: str, roles: dict[str, str]) -> str:
    return roles.get(name[1:], name) if name.startswith("$") else name


def pair_template(single: str, roles: dict[str, str]) -> str:
    """Derive the pair template from the single one. The library's default drops its tokens.

    >>> pair_template("[CLS] $A [SEP]", {"cls_token": "[CLS]"})
    '[CLS] $A [SEP] $B:1 [SEP]:1'
    """
    first = parse_template(single)
    names = [slot.name for slot in first]
    # Causal models take no type ids, nor does RoBERTa, whose cls_token is its bos_token.
    tokens = {token_named(name, roles) for name in names} - {roles.get("bos_token")}
    is_bert_like = roles.get("cls_token") in tokens
    repeated = names if names[-1] == "$A" and not is_bert_like else names[names.index("$A") :]
    second = [Slot("$B" if name == "$A" else name, int(is_bert_like)) for name in repeated]
    return " ".join(map(str, first + second))


def uses_type_ids(steps: Iterable[PostProcessor]) -> bool:
    return any(
        step.type == "BertProcessing"
        or any(slot.type_id for slots in slots_of(step).values() for slot in slots)
        for step in steps
    )


def slots_of(step: PostProcessor) -> dict[str, list[Slot]]:
    """Map each key of a post-processor to the tokens and texts that it names."""
    if isinstance(step, TemplateProcessing):
        pair = {"pair": parse_template(step.pair)} if step.pair is not None else {}
        return {"single": parse_template(step.single), **pair}
    if isinstance(step, Framing):
        return {"cls": [Slot(step.cls)], "sep": [Slot(step.sep)]}
    return {}
