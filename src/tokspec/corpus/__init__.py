"""Read a spec's sources as blocks of text.

Start at corpus.py, which divides them into shards. io/ gives a file's bytes, readers/ parses its
format, and records/ finds the text in records.
"""
