"""The text in records, whether they come from JSON, a table, Arrow or Python.

paths       what a dotted path reads of one record, chats included
values      whether a field holds text, or ids and labels
survey      which paths to read, as the first records show
selection   these together: a stream of records to its documents
columns     the same for Arrow's batches, a column at a time
"""
