"""Fit a model to a changed tokenizer.

checkpoint reads and rewrites a model's weights, and architecture says which shapes they must have.
matching pairs the tokens of two vocabularies, and rows says where each new row comes from.
model_config makes the ids in the configs follow, and resizing writes the new folder.
"""
