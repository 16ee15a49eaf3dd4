"""What must hold for any tokenizer."""
