"""One open file to its documents, or to its words and their counts.

formats     the table from a format to its readers, which each take an `open_file`
text, json, parquet, arrow, fasta, tables, counts     the readers
delimited   the rows that `tables` and `counts` stand on; `layout` finds their title and header
"""
