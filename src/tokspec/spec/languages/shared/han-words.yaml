does: the characters of a word reach the model together
edits:
  - stage: normalizer
    find: {type: BertNormalizer, handle_chinese_chars: true}
    set: {handle_chinese_chars: false}
