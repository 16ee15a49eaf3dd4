"""The public functions, each in the file of its name, with the result that it returns.

arguments.py and corpus_argument.py read their arguments.
"""
