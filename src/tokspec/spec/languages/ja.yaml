name: Japanese
flores: jpn_Jpan
letters: '\u3041-\u30ff\u4e00-\u9fff'
example: ございます
rules: [accents, composed, unspaced]
