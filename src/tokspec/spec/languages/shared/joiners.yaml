# Each edit does all that the library's cleaning does, but to U+200C and U+200D.
does: zero-width joiners and non-joiners are kept
edits:
  - stage: normalizer
    find: {type: BertNormalizer, clean_text: true}
    set: {clean_text: false}
    before:
      - type: Replace
        regex: '(?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}\p{Co}\ufffd]'
        content: ""
  - {stage: normalizer, find: {type: Replace, regex: '[\u200c\u200d]'}, drop: true}
  - stage: normalizer
    find: {type: Nmt}
    drop: true
    before:
      - {type: Replace, regex: '[\x01-\x08\x0b\x0e-\x1f\x7f\u008f\u009f]', content: ""}
      - type: Replace
        regex: '[\t\n\f\r\u1680\u200b\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd]'
        content: " "
