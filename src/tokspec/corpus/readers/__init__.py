"""One open file to its documents, or to its words and their counts.

formats     the table from a format to its readers, which each take an `open_file`
text, json, json_lines, parquet, arrow, fasta, tables, counts     the readers
json_kernel reads the plain lines of JSON Lines, with the steps of `json_values`
delimited   the rows that `tables` and `counts` stand on; `layout` finds their title and header
"""
