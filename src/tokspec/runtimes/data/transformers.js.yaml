# transformers.js 4. These parts of a pattern mean nothing in JavaScript.
misread: ['\(\?[a-z-]*m', '\(\?[a-z-]+\)', '\\[RX]', '\\[pP]\{(\^\w+|Punct)\}']
# The components that it lacks, or runs otherwise, by their values in tokenizer.json.
lacks:
  normalizer: [{type: Nmt}, {type: ByteLevel}, {type: Precompiled}]
  pre_tokenizer:
    - {type: UnicodeScripts}
    - {type: Whitespace}  # It knows only ASCII letters,
    - {type: Digits}  # and this only ASCII digits.
    - {type: CharDelimiterSplit}
    - {type: Punctuation, behavior: Isolated}
    - {type: Punctuation, behavior: Removed}
    - {type: Punctuation, behavior: MergedWithPrevious}
    - {type: Punctuation, behavior: MergedWithNext}
    - {type: Split, behavior: MergedWithPrevious}
    - {type: Split, behavior: MergedWithNext}
    - {type: Split, behavior: Contiguous}
    - {type: Split, behavior: Isolated, invert: true}
  model: [{type: Unigram, byte_fallback: true}]
ignored_flags: [single_word]
