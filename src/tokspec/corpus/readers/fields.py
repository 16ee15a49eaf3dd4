"""Which field of a record, or column of a table, holds the text."""

from collections.abc import Mapping

from tokspec.errors import InputError, suggest


def choose_field(is_text: Mapping[str, bool], wanted: str | None, place: str) -> str:
    """Choose the field that was asked for, else `text`, else the only one that holds text."""
    name = wanted or "text"
    alike = [field for field in is_text if field.strip().casefold() == name.casefold()]
    texts = [field for field in is_text if is_text[field]]
    if name in is_text:
        return name
    if len(alike) == 1:
        return alike[0]
    if len(texts) == 1 and not wanted:
        return texts[0]
    fields = ", ".join(is_text) or "none"
    if wanted:
        cause = f"{place}: there is no field {wanted}; the fields are: {fields}."
        raise InputError(cause, suggest(wanted, is_text))
    raise InputError(
        f"{place}: it is not clear which field holds the text; the fields are: {fields}.",
        "Name it with `field:` on this source, or --set corpus.field=NAME. It must hold a string.",
    )
