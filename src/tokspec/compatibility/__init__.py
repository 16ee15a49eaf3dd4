"""Tell how two tokenizers differ, and whether a model of the old one can use the new.

Start at difference.py, which gives the verdict. The other files each compare one part.
"""
