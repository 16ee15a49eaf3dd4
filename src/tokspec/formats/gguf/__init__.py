"""The vocabulary in a GGUF file, and the pre-tokenizers that llama.cpp knows by name.

Start at reader.py.
"""
