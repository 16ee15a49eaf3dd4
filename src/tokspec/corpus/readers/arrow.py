"""Arrow files, in the stream form that `datasets` saves and in the file form, which is Feather."""

from collections.abc import Iterator
from typing import Any

from tokspec.corpus.faults import Place
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import import_extra, reason

_FILE_FORM = b"ARROW1"


def read_arrow(file: OpenFile) -> Iterator[bytes]:
    ipc = import_extra("pyarrow.ipc", "parquet", "Reading Arrow")
    return file.with_newlines(pack_until_damage(file, _batches(file, ipc), None))


def pack_until_damage(
    file: OpenFile, batches: Iterator[Any], choice: Any, earlier_rows: int = 0
) -> Iterator[bytes]:
    from tokspec.corpus.records.columns import pack_batches

    wanted, where = file.source.field or (), Place(file.name, ", row ")
    try:
        yield from pack_batches(batches, wanted, file.reading, where, choice, earlier_rows)
    except (OSError, ValueError, EOFError) as error:
        file.faults.truncated(file.name, reason(error))


def _batches(file: OpenFile, ipc: Any) -> Iterator[Any]:
    content: Any = file.content
    if not content.peek(len(_FILE_FORM)).startswith(_FILE_FORM):
        yield from ipc.open_stream(content)
        return
    with file.random_access() as whole:
        reader = ipc.open_file(whole)
        yield from map(reader.get_batch, range(reader.num_record_batches))
