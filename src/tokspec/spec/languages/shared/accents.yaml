does: accents and marks are kept
edits:
  - {stage: normalizer, find: {type: BertNormalizer}, set: {strip_accents: false}}
  - {stage: normalizer, find: {type: StripAccents}, drop: true}
