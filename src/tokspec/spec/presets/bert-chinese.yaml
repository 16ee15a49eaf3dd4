# BERT for Chinese: one token for each Chinese character, WordPiece for the rest.
extends: bert-cased
normalizer: {handle_chinese_chars: true}
