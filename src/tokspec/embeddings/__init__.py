"""Fit a model to a changed tokenizer.

checkpoint reads and rewrites a model's weights, rows says where each new row comes from,
model_config makes the ids in its configs follow, and resizing writes the new folder.
"""
