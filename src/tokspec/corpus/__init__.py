"""Sources to blocks of text.

corpus        a spec's sources as shards; `shards` reads and divides one, and `readers/` parses it
files         a path, glob or archive to its files; `remote` for URLs, `credentials` to show them
decoding      bytes to valid UTF-8; `faults` for damage, `ranges` for a part of a large file
blocks        the value that passes to counting; `readings` adds up what a source held
text_sample   windows at even steps; `sampling` has the excerpts for checks, and a source's `limit`
count_files   the Parquet file that `tokspec count` writes
parallel      line-aligned files, one for each language
"""
