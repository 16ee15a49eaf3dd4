name: Hebrew
flores: heb_Hebr
letters: '\u0591-\u05ea'
example: שָׁלוֹם
rules: [accents, whole-words]
