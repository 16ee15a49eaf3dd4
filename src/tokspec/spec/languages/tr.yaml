name: Turkish
flores: tur_Latn
letters: âçğıöşü
example: IŞIK İz Ankara'da
sentence: "Çocuklar sabah erkenden İzmir'deki okula gitti, sonra eve dönüp aileleriyle birlikte öğle yemeği yedi ve biraz dinlendi."
rules:
  - accents
  - whole-words
  - does: I lower-cases to ı and İ to i
    harms: [Latn]
    way_out: Extend a preset that keeps case, such as bert-cased, or write the normalizer yourself.
    edits:
      - stage: normalizer
        find: {type: BertNormalizer, lowercase: true}
        before: &dots
          - NFC
          - {type: Replace, pattern: İ, content: i}
          - {type: Replace, pattern: I, content: ı}
      - {stage: normalizer, find: {type: Lowercase}, before: *dots}
