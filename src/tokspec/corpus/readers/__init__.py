"""One open file to its documents, or to its words and their counts.

formats     the table from a format to its readers, which each take an `open_file`
text, json, parquet, tables, counts     the readers
delimited   the rows and the layout that `tables` and `counts` stand on
fields      which field of a record holds the text
"""
