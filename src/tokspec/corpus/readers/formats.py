"""Each format, with its readers and the keys of a source that they honour."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tokspec.corpus.io.files import File
from tokspec.corpus.readers.arrow import read_arrow
from tokspec.corpus.readers.counts import read_count_table, read_parquet_counts
from tokspec.corpus.readers.delimited import read_table
from tokspec.corpus.readers.fasta import read_fasta
from tokspec.corpus.readers.json import read_json_array
from tokspec.corpus.readers.json_lines import read_json_lines
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.readers.parquet import read_parquet
from tokspec.corpus.readers.text import read_text_file
from tokspec.spec.schema.sources import Source


class Reader(NamedTuple):
    """`read` yields the data of blocks, or for `counts:` each word with its count."""

    read: Callable[[OpenFile], Iterator[bytes] | Iterator[tuple[str, int]]]
    keys: set[str]  # Those of FORMAT_KEYS that it honours.
    reads_ranges: bool = False


FORMAT_KEYS = {"delimiter", "encoding", "field", "header", "newlines", "split"}
_TABLE_KEYS = {"delimiter", "encoding", "field", "header"}
TEXT_READERS = {
    "text": Reader(read_text_file, {"encoding", "newlines", "split"}, reads_ranges=True),
    "jsonl": Reader(read_json_lines, {"encoding", "newlines", "field"}, reads_ranges=True),
    "json": Reader(read_json_array, {"encoding", "newlines", "field"}),
    "csv": Reader(read_table, {*_TABLE_KEYS, "newlines"}),
    "tsv": Reader(read_table, {*_TABLE_KEYS, "newlines"}),
    "parquet": Reader(read_parquet, {"newlines", "field"}, reads_ranges=True),
    "arrow": Reader(read_arrow, {"newlines", "field"}),
    "fasta": Reader(read_fasta, {"encoding"}),
}
COUNT_READERS = {
    **dict.fromkeys(["text", "csv", "tsv"], Reader(read_count_table, _TABLE_KEYS)),
    "parquet": Reader(read_parquet_counts, {"field"}),
}
# Other text has these too, as Persian does in news.fa beside news.en.
_MAYBE_FASTA = (".fa", ".fas", ".fsa", ".pep")
_BY_SUFFIX = {
    **{f".{name}": name for name in TEXT_READERS},
    **dict.fromkeys([".ndjson", ".jsonlines"], "jsonl"),
    ".feather": "arrow",
    **dict.fromkeys([".faa", ".fna", ".ffn", ".frn", *_MAYBE_FASTA], "fasta"),
}


def format_of(file: File, source: Source) -> str:
    if source.format:
        return source.format
    if file.suffix in _MAYBE_FASTA and file.first_byte not in (None, b">", b";"):
        return "text"
    return _BY_SUFFIX.get(file.suffix, "text")


def readers_for(source: Source) -> dict[str, Reader]:
    return COUNT_READERS if source.counts else TEXT_READERS
