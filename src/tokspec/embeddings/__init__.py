"""Fit a model to a changed tokenizer.

Start at resizing.py. rows.py decides where each row comes from, and with a corpus row_training.py
trains the new ones. other_files.py carries the rest of the folder over, and proof.py checks the
result before it is saved.
"""
