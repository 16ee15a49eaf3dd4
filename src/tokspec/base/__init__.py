"""Start from an existing tokenizer."""
