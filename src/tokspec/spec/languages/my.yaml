name: Burmese
flores: mya_Mymr
letters: '\u1000-\u109f'
example: "မြန်\u200cမာ"
rules: [accents, joiners, whole-words, unspaced]
