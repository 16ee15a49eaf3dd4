"""Normalize and pre-tokenize with kernels, with the very result of Hugging Face `tokenizers`.

fast_path maps a spec to steps. step defines one; normalizers, lookbehind, splitters, threes and
segmenter_step hold them, and text_kernels their loops. regex parses a pattern, and automaton
compiles it. segmenters loads Jieba and LTP.
"""
