does: a word is not split at a combining mark or a joiner, nor a suffix after its apostrophe
edits:
  - stage: pre_tokenizer
    find: {type: Split, named: cl100k}
    # Still digits in threes and line ends together, but no English contractions.
    set: &threes
      named: null
      regex: '[^\r\n\p{L}\p{N}]?[\p{L}\p{M}\u200c\u200d]+|\p{N}{1,3}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  - {stage: pre_tokenizer, find: {type: Split, named: o200k}, set: *threes}
  - {stage: pre_tokenizer, find: {type: Split, named: gpt2}, set: {named: multilingual}}
  - stage: pre_tokenizer
    find: {type: ByteLevel, use_regex: true, add_prefix_space: false}
    unless: {type: Split}
    set: {use_regex: false}
    before: [{type: Split, named: multilingual}]
  # After a Split, add_prefix_space would put a space before every piece.
  - stage: pre_tokenizer
    find: {type: ByteLevel, use_regex: true}
    unless: {type: Split}
    set: {use_regex: false, add_prefix_space: false}
    before: [{type: Split, named: multilingual}]
    then_normalize: [{type: Prepend, prepend: " "}]
