"""A Spec and a Vocabulary to a tokenizer."""
