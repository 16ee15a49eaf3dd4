"""Find the text in records, whether they come from JSON, a table, Arrow or Python.

Start at selection.py. survey.py chooses the fields, and columns.py reads them from Arrow.
"""
