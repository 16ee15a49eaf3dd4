"""The data of the page, which must stay small and quick to draw at 260,000 tokens."""

from typing import Any

import numpy as np

from tokspec.pipeline.display import display_id, display_text
from tokspec.pipeline.token_texts import TokenTexts

_FEW_VALUES = ("kind", "script", "status", "source")


def packed_columns(columns: dict[str, list[Any]]) -> dict[str, Any]:
    """Write a column with few distinct values as those `names`, and an index for each row."""
    packed: dict[str, Any] = {}
    for key, values in columns.items():
        if key in _FEW_VALUES:
            indexes = {name: index for index, name in enumerate(dict.fromkeys(values))}
            packed[key] = {"names": list(indexes), "values": list(map(indexes.get, values))}
        elif key != "id" and any(value is not None for value in values):
            packed[key] = {"values": values}
    return packed


def unusual_pieces(tokens: TokenTexts) -> dict[int, Any]:
    """Say how to draw each token that is more than left-to-right text after at most one space."""
    characters, model = tokens.characters, tokens.bundle.model
    is_unusual = np.zeros(characters.codes.max(initial=0) + 1, bool)
    for code in np.flatnonzero(np.bincount(characters.codes)).tolist():
        is_unusual[code] = not _is_plain(chr(code))
    is_first = np.diff(characters.owners, prepend=-1) > 0
    is_leading_space = is_first & (characters.codes == ord(" "))
    chosen = characters.texts_with(is_unusual[characters.codes] & ~is_leading_space)
    chosen |= ~tokens.is_text | bool(model.prefix or model.suffix)
    ids = np.flatnonzero(chosen).tolist()
    return {number: _piece(tokens, number) for number in ids}


def _is_plain(character: str) -> bool:
    if "\ud800" <= character <= "\udfff":
        return False
    parts, classes = display_text(character).page_data()
    return parts == [character] and "rtl" not in classes


def _piece(tokens: TokenTexts, number: int) -> Any:
    data = tokens.texts[number].encode("utf-8", "surrogateescape")
    return display_id(tokens.bundle, number)._replace(data=data).page_data()
