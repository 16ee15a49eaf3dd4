"""Write a tokenizer in another tool's format, and try the result in that tool's reader.

Each format has one file. conversion.py has what they share. llama.cpp is not a dependency, so only
the tests try a GGUF file in it.
"""
