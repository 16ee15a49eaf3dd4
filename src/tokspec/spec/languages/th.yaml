name: Thai
flores: tha_Thai
letters: '\u0e01-\u0e4e'
example: น้ำดี
sentence: "เด็ก ๆ ไปโรงเรียนแต่เช้า แล้วกลับบ้านมากินข้าวกลางวันกับครอบครัว"
rules:
  - accents
  - whole-words
  - unspaced
  - does: the vowel sara am, which NFKC takes apart, is put together again
    edits:
      - stage: normalizer
        find: {type: NFKC}
        after: [{type: Replace, pattern: "\u0e4d\u0e32", content: "\u0e33"}]
