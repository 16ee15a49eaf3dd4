"""What a vocabulary holds, and how a corpus uses it. Start at inspection.py.

make_up.py reads the vocabulary alone, and wording.py puts its conventions in words. uses.py counts
a corpus, with encoding.py and passages.py, and usage.py judges the counts. columns.py lists what is
known of each token, for terminal_view.py, tsv.py and page.py.
"""
