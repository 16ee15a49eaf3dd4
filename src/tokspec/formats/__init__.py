"""Read a tokenizer in any format.

Start at loader.py. It finds a tokenizer by name, and has the format's reader return its
`TokenizerFiles`. huggingface/portable.py then makes a `Bundle` of them.
"""
