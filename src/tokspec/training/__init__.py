"""Learn a Vocabulary from TrainingData.

Start at trainer.py, which runs the method that a Plan names. merges/ is the engine behind BPE,
WordPiece, Unigram's candidates and extension.
"""
