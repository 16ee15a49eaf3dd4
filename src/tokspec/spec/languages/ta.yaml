name: Tamil
flores: tam_Taml
letters: '\u0b80-\u0bff'
example: "தமிழ் க்\u200cஷ"
rules: [accents, joiners, whole-words]
