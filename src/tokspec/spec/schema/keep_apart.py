"""`model.keep_apart`: the kinds of character that no learned token has as neighbours."""

from typing import Annotated, Any, Literal, get_args

from pydantic import PlainValidator

from tokspec.errors import BadValue, suggest
from tokspec.spec.schema.fields import as_list

Kind = Literal["letter", "digit", "numeral", "punctuation", "space", "line end", "carriage return"]
KINDS: tuple[str, ...] = get_args(Kind)
# A run of punctuation or white space may always be a token. Two letters mean two scripts.
PAIRS = [(a, b) for a in KINDS for b in KINDS if a != b or a in ("letter", "digit", "numeral")]


def _read(value: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(value, dict):
        raise BadValue(
            "should map a kind of character to those that may not follow it.",
            "For example: keep_apart: {digit: [digit, letter], letter: punctuation}",
        )
    table = {str(left): tuple(map(str, as_list(rights))) for left, rights in value.items()}
    for left, rights in table.items():
        for kind in (left, *rights):
            if kind not in KINDS:
                raise BadValue(
                    f"names {kind}, which is no kind of character.", suggest(kind, KINDS)
                )
        if left in rights and (left, left) not in PAIRS:
            raise BadValue(
                f"cannot keep {left} apart from itself.", "Split such runs in the pre_tokenizer."
            )
    return table


KeepApart = Annotated[
    dict[str, tuple[str, ...]],
    PlainValidator(_read, json_schema_input_type=dict[Kind, Kind | list[Kind]]),
]
