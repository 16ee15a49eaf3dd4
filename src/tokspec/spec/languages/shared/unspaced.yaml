does: a phrase of more than 100 characters with no space in it is not one unknown token
edits:
  - stage: model
    find: {type: WordPiece, max_input_chars_per_word: 100}
    set: {max_input_chars_per_word: 1000}
  - stage: model
    find: {type: WordPiece, max_input_chars_per_word: null}
    set: {max_input_chars_per_word: 1000}
