"""Arrow files, in the stream form that `datasets` saves and in the file form, which is Feather."""

from collections.abc import Iterator
from typing import Any

from tokspec.corpus.faults import Place
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import import_extra

_FILE_FORM = b"ARROW1"


def read_arrow(file: OpenFile) -> Iterator[bytes]:
    ipc = import_extra("pyarrow.ipc", "parquet", "Reading Arrow")
    from tokspec.corpus.records.columns import pack_batches

    wanted, where = file.source.field or (), Place(file.name, ", row ")
    with file.faults.until_damage(file.name):
        blocks = pack_batches(_batches(file, ipc), wanted, file.reading, where)
        yield from file.with_newlines(blocks)


def _batches(file: OpenFile, ipc: Any) -> Iterator[Any]:
    content: Any = file.content
    if not content.peek(len(_FILE_FORM)).startswith(_FILE_FORM):
        for batch in ipc.open_stream(content):
            yield batch
            if not content.peek(1):  # Arrow takes a stream that is cut between batches for whole.
                raise EOFError("its end marker is missing")
        return
    with file.random_access() as whole:
        reader = ipc.open_file(whole)
        yield from map(reader.get_batch, range(reader.num_record_batches))
