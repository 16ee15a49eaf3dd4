"""Find a source's files, wherever they are stored, and read their bytes as valid UTF-8.

Start at listing.py, which turns a path, glob or URL into the `File`s of files.py.
"""
