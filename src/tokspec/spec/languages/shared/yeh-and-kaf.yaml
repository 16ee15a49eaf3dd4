# NFKC comes first, as it turns the presentation forms into the Arabic letters.
# Each edit finds a normalizer, so a preset that has none stays lossless.
does: Arabic yeh and kaf become U+06CC and U+06A9
harms: [ar]
way_out: Extend a preset that leaves letters as they are, such as multilingual, or write the normalizer yourself.
edits:
  - stage: normalizer
    find: {type: NFKC}
    after:
      - &yeh {type: Replace, regex: '[\u064a\u0649]', content: "\u06cc"}
      - &kaf {type: Replace, regex: '\u0643', content: "\u06a9"}
  - {stage: normalizer, find: {type: BertNormalizer}, before: [NFKC, *yeh, *kaf]}
  - {stage: normalizer, find: {type: NFC}, before: [NFKC, *yeh, *kaf]}
