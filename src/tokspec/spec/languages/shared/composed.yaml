# Stripping accents made the two spellings of ö one. With the accents kept, NFC does.
does: a letter is the same whether its accent is typed with it or after it
edits:
  - {stage: normalizer, find: {type: BertNormalizer, lowercase: true}, before: [NFC]}
