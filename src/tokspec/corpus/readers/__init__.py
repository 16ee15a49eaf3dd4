"""Parse one open file into documents, or into words and their counts.

Start at formats.py, which maps each format to its reader.
"""
