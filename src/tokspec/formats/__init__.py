"""Tokenizers in files: reading anyone's, and writing ours.

loader finds a tokenizer by its name (names, hub), has a format read it as `TokenizerFiles`
(tokenizer_files), and makes a `Bundle` of those (portable, with the defaults in families).
The formats are transformers_folder, tiktoken, tekken, sentencepiece (with charsmap), gguf (with the
script gguf_converter), vocab_txt and vocab_merges. What goes into a runtime's file is decided in
runtimes/. A folder's pipeline may be in its class (by_class), which is asked through
auto_tokenizer, and companions are the files that a class or a processor reads. The formats share
reading (small files), exporting (what a writer returns), merges (from ranks) and probes (texts
that tell two pipelines apart).
fixed_vocabulary reads a spec's `model.vocab`. folder writes files, by the rule in overwriting,
and displaced remembers where the tokenizer of a model went.
"""
