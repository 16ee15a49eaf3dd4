"""From TrainingData to a Vocabulary. trainer.py runs the method that a Plan names.

bpe.py         BPE, WordPiece and superwords; balance.py lays several languages out for them
unigram.py     Unigram, on lattice.py; dictionary.py takes it from Jieba's dictionary instead
word_level.py  WordLevel
alphabet.py    the characters that all but WordLevel start from, and the whole Character model
extend.py      vocabulary extension, and prune.py its opposite; both start from encoding.py
used_tokens.py which results of merging an extended WordPiece or Unigram keeps
frequency.py   what min_frequency lets be merged; shortfall.py, the note when the corpus runs out
word_length.py WordPiece's limit on a word, from the corpus
usage.py       how often training saw each token
merges/        the merge engine
"""
