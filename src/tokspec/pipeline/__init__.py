"""What a build runs, and the tokenizer that it makes.

pipeline.py    Pipeline: a spec's stages and tokens, with every value filled in
resolve.py     fills those in; decoder.py derives the decoder, and crashes.py refuses known panics
plan.py        Plan: a Pipeline, and the method that gives it a vocabulary
vocabulary.py  Vocabulary: what training returns
assemble.py    a Plan and a Vocabulary to a Bundle; ids.py and post_processor.py place its tokens
bundle.py      Bundle: the typed view of any tokenizer; describe.py writes its pipeline as a spec
display.py     DisplayPiece: what a token reads as, in the terminal and on the pages
attached_words.py  the added words that also match inside a longer word
hf.py          components as `tokenizers` objects; spacing.py probes what they do with spaces
ctc.py         what a CTC decoder needs of the rest; namesakes.py, the class that a folder names
superwords.py  the two pre-tokenizers of SuperBPE
"""
