"""Measure tokenizers on the same texts.

texts reads batches, measure sums each up, losses finds what is lost, and figures turns the sums
into rows. ranking says which tokenizer needs the fewest tokens. scripts sorts a vocabulary by
script, and language_names names the languages. comparison is the result, terminal_view its tables,
and viewer its page's pieces. Of a large text, text_size and large_text give the exact totals.
"""
