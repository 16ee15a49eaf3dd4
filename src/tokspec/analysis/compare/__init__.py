"""Measure tokenizers on the same texts.

texts reads batches, measure sums each up, and figures turns the sums into rows. scripts sorts a
vocabulary by script. comparison is the result, terminal_view its tables, viewer its page's pieces.
"""
