"""Fit a model to a changed tokenizer.

checkpoint reads and rewrites a model's weights, and architecture says which shapes they must have.
matching pairs the tokens of two vocabularies, and rows says where each new row comes from.
model_config makes the ids in the configs follow, and resizing writes the new folder.

With a corpus, row_training trains the new rows, and row_job has its options and its report.
training_text samples the corpus, language_model gives a loss, fitting is the loop, row_optimizer
takes each step, saved_rows writes the result, and devices says where it all runs.
"""
