"""The public functions, each in the file of its name, with the result that it returns.

arguments.py reads the `spec` and `corpus` arguments that build and count share, and
corpus_argument.py tells sources from texts in the second. garbage.py spares a call the collector.
"""
