"""The merge engine: count the pairs, pick the most frequent, merge it, and repeat.

engine.py is what trainers call. It runs merge_loop.py, which picks each merge, and apply_merge.py,
which makes it and has a worked example. They work on state.py: the words in cells.py, the index of
pairs in pairs.py (a table of probing.py), its best pairs in heap.py, and the tokens in tokens.py.
"""
