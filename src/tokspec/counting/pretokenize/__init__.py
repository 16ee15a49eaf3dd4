"""Normalize and pre-tokenize with kernels, with the exact result of Hugging Face `tokenizers`.

Start at fast_path.py, which maps a pipeline to the steps that step.py defines.
"""
