# BERT: WordPiece that keeps case and accents.
extends: bert-uncased
normalizer: {lowercase: false}
