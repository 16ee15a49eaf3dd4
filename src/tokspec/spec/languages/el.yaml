name: Greek
flores: ell_Grek
letters: ΐά-ώ
example: καλός ΟΔΟΣ
sentence: "Τα παιδιά πήγαν στο σχολείο νωρίς το πρωί και μετά γύρισαν στο σπίτι για να φάνε με τους γονείς τους."
rules:
  - accents
  - composed
  # The library's lower-casing looks at one letter at a time.
  - does: Σ lower-cases to ς at the end of a word
    edits:
      - stage: normalizer
        find: {type: BertNormalizer, lowercase: true}
        before: &final [{type: Replace, regex: '(?<=\p{L})Σ(?!\p{L})', content: ς}]
      - {stage: normalizer, find: {type: Lowercase}, before: *final}
