"""Tell how two tokenizers differ, and whether a model of the old one can use the new.

Start at difference.py, which gives the verdict, and comparison.py. as_stated.py and as_built.py put
a tokenizer in a normal form, and the other files each compare one part of two such forms.
"""
