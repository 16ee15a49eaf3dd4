"""Start from an existing tokenizer, the base.

loading.py reads it, and overlay.py applies the spec to its pipeline and tokens.
"""
