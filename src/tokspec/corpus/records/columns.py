"""Read the documents in Arrow batches, with no Python object for any row.

The result is what selection.py gives for the same records, in the same order.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as arrow

from tokspec.corpus.blocks import pack, pack_joined
from tokspec.corpus.faults import Place
from tokspec.corpus.io.decoding import repair_value
from tokspec.corpus.readings import Reading
from tokspec.corpus.records.paths import MEDIA_TYPES, TOOL_ARGUMENTS, KeyPath, collect, text_keys
from tokspec.corpus.records.selection import refuse_later_text, survey_head
from tokspec.corpus.records.survey import FieldChoice

_BATCH_ROWS = 2048
_ROWS_AT_ONCE = 8
_STRINGS = ("string", "large_string", "string_view")
_BYTES_AS_STRING = {"binary": "string", "large_binary": "large_string"}
_LISTS = (arrow.ListType, arrow.LargeListType, arrow.FixedSizeListType)


class _Texts(NamedTuple):
    values: Any  # An Arrow array of binary values, with a null for a missing text.
    rows: Any  # For each value, the row that it comes from.


def choose_columns(head: Any, wanted: Sequence[str], place: str) -> FieldChoice:
    """Choose the fields from a table's first rows."""
    records = _records(_with_bytes_as_text(head, wanted))
    return survey_head(zip(count(), records), wanted)[0].choose(place)


def is_named_as_text(name: str, wanted: Sequence[str]) -> bool:
    return name.casefold() in map(str.casefold, wanted or ["text"])


def unread_bytes(schema: Any, wanted: Sequence[str]) -> list[str]:
    """Name the columns of bytes that are not read. Hive and Impala store their strings so."""
    names = [column.name for column in schema if str(column.type) in _BYTES_AS_STRING]
    return [name for name in names if not is_named_as_text(name, wanted)]


def _with_bytes_as_text(batch: Any, wanted: Sequence[str]) -> Any:
    for number, column in enumerate(batch.schema):
        if str(column.type) in _BYTES_AS_STRING and is_named_as_text(column.name, wanted):
            strings = batch[number].view(_BYTES_AS_STRING[str(column.type)])
            batch = batch.set_column(number, column.name, strings)
    return batch


def columns_needed(choice: FieldChoice, names: list[str]) -> list[str]:
    """Name the chosen columns, and those in which text may yet turn up."""
    if () in choice.paths:
        return names
    return list(dict.fromkeys([*(path[0] for path in choice.paths), *_unsettled(choice, names)]))


def pack_batches(
    batches: Iterable[Any],
    wanted: Sequence[str],
    reading: Reading,
    where: Place,
    choice: FieldChoice | None,
    rows: int = 0,
) -> Iterator[bytes]:
    """Yield the data of blocks. Unless a `choice` is made already, the first batch makes it.

    `rows` is the number of those that precede the batches.
    """
    for batch in _small_batches(batches, wanted):
        choice = choice or choose_columns(batch, wanted, where.name)
        reading.add_fields(*choice.names())
        reading.add_fields([], unread_bytes(batch.schema, wanted))
        for key in _unsettled(choice, batch.schema.names):
            if batch[key].null_count < len(batch):
                for number, record in enumerate(_records(batch.select([key])), rows + 1):
                    refuse_later_text(record, choice, where.at(number))
        columns = [batch[path[0]] if path else batch.to_struct_array() for path in choice.paths]
        paths = (path[1:] for path in choice.paths)
        texts = _in_row_order(list(map(_texts_in, columns, paths)))
        try:
            for column in columns:
                column.validate(full=True)
        except ValueError:
            if reading.faults.policy == "strict":
                raise
            places = (where.at(rows + row + 1) for row in texts.rows.tolist())
            pairs = zip(texts.values.to_pylist(), places, strict=True)
            values = [text and repair_value(text, at, reading.faults) for text, at in pairs]
            yield from pack(text for text in values if text is not None)
        else:
            yield from _packed(texts.values)
        rows += len(batch)


def _packed(values: Any) -> Iterator[bytes]:
    present = values.drop_null() if values.null_count else values
    if not len(present):
        return iter(())
    _, offsets, text = present.buffers()
    width = 4 if present.type == arrow.binary() else 8
    bounds = np.frombuffer(offsets, f"i{width}", len(present) + 1, width * present.offset)
    return pack_joined(text or b"", bounds.astype(np.int64))


def _small_batches(batches: Iterable[Any], wanted: Sequence[str]) -> Iterator[Any]:
    for batch in batches:
        for start in range(0, len(batch), _BATCH_ROWS):
            yield _with_bytes_as_text(batch.slice(start, _BATCH_ROWS), wanted)


def _unsettled(choice: FieldChoice, names: list[str]) -> list[str]:
    settled = choice.settled_keys
    return [] if settled is None else [name for name in names if name not in settled]


def _texts_in(column: Any, path: KeyPath) -> _Texts:
    kind = column.type
    if isinstance(kind, arrow.DictionaryType):
        return _texts_in(column.dictionary_decode(), path)
    if str(kind) in _STRINGS and not path:
        # Arrow cannot cast a view that has nulls.
        if str(kind) == "string_view":
            values = _binary(column.view(arrow.binary_view()).to_pylist())
        else:
            values = column.view(arrow.binary() if kind == arrow.string() else arrow.large_binary())
        return _Texts(values, np.arange(len(column)))
    if isinstance(kind, _LISTS):
        items = _texts_in(column.flatten(), path)
        lengths = [length or 0 for length in column.value_lengths().to_pylist()]
        return _Texts(items.values, np.repeat(np.arange(len(column)), lengths)[items.rows])
    if isinstance(kind, arrow.StructType):
        return _texts_in_struct(column, path)
    if arrow.types.is_primitive(kind) or "binary" in str(kind):
        return _in_row_order([])
    return _texts_by_row(column, path)


def _texts_in_struct(column: Any, path: KeyPath) -> _Texts:
    children = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    if TOOL_ARGUMENTS in children and str(children[TOOL_ARGUMENTS].type) not in _STRINGS:
        return _texts_by_row(column, path)
    keys = path[:1] or text_keys(tuple(children))
    parts = {key: _texts_in(children[key], path[1:]) for key in keys if key in children}
    if "type" in children and not path:
        is_media = np.array([kind in MEDIA_TYPES for kind in children["type"].to_pylist()], bool)
        for key in parts.keys() - {"text"}:
            parts[key] = _taken(parts[key], np.flatnonzero(~is_media[parts[key].rows]))
    return _in_row_order(list(parts.values()))


def _texts_by_row(column: Any, path: KeyPath) -> _Texts:
    """Read a rarer type, such as a map or JSON, through Python's objects."""
    values: list[bytes] = []
    rows: list[int] = []
    for row, value in enumerate(column.to_pylist()):
        texts: list[str] = []
        collect(_as_json_has_it(value, column.type), path, texts)
        values += map(str.encode, texts)
        rows += [row for _ in texts]
    return _Texts(_binary(values), np.array(rows, np.int64))


def _in_row_order(parts: list[_Texts]) -> _Texts:
    if len(parts) == 1:
        return parts[0]
    rows = np.concatenate([np.zeros(0, np.int64), *(part.rows for part in parts)])
    values = arrow.concat_arrays(
        [part.values.cast("large_binary") for part in parts] or [_binary([])]
    )
    return _taken(_Texts(values, rows), np.argsort(rows, kind="stable"))


def _taken(texts: _Texts, places: Any) -> _Texts:
    return _Texts(texts.values.take(places), texts.rows[places])


def _binary(values: Sequence[bytes | None]) -> Any:
    return arrow.array(values, arrow.large_binary())


def _records(batch: Any) -> Iterator[dict[str, Any]]:
    for start in range(0, len(batch), _ROWS_AT_ONCE):
        columns = map(_values, batch.slice(start, _ROWS_AT_ONCE).columns)
        for row in zip(*columns, strict=True):
            yield dict(zip(batch.schema.names, row, strict=True))


def _values(column: Any) -> list[Any]:
    kind = column.type
    if arrow.types.is_temporal(kind):  # Some cannot be converted, and none is text.
        return [0 for _ in range(len(column))]
    try:
        return [_as_json_has_it(value, kind) for value in column.to_pylist()]
    except UnicodeError:  # The damage is reported when the column is read.
        texts = (
            _texts_in(column, ()).values.to_pylist()
            if str(kind) in _STRINGS
            else [None] * len(column)
        )
        return [text and text.decode(errors="replace") for text in texts]


def _as_json_has_it(value: Any, kind: Any) -> Any:
    """Parse the JSON that `datasets` stores for values of mixed types, and make maps dicts."""
    if value is None:
        return None
    if getattr(kind, "extension_name", "") == "arrow.json":
        return json.loads(value)
    if isinstance(kind, arrow.MapType):
        return {key: _as_json_has_it(item, kind.item_type) for key, item in value}
    if isinstance(kind, _LISTS):
        return [_as_json_has_it(item, kind.value_type) for item in value]
    if isinstance(kind, arrow.StructType):
        return {field.name: _as_json_has_it(value[field.name], field.type) for field in kind}
    return value
