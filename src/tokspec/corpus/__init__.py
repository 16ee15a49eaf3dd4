"""Sources to blocks of text.

corpus        a spec's sources as shards; `shards` reads and divides one, and `readers/` parses it
listing       a path or glob to its files, less the `side_files`; `archives` lists a zip or a tar
files         one file's bytes, through `compression`; `remote` for URLs, `credentials` to show them
signatures    refuses a file that is not what its name says
records/      the text in records; `python_texts` for a caller's iterable, dataset or table
mix           the factors that give sources their shares
summary       a row for each source, with what was `left_out`
decoding      bytes to valid UTF-8; `faults` for damage, `ranges` for a part of a large file
scans         kernels that validate and count a block's bytes
blocks        the value that passes to counting; `readings` adds up what a source held
text_sample   windows at even steps; `sampling` has the excerpts for checks, and a source's `limit`
count_files   the Parquet file that `tokspec count` writes
parallel      line-aligned files, one for each language
"""
