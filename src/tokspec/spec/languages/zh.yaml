name: Chinese
flores: zho_Hans
aliases: [zho_Hant, cmn_Hans, cmn_Hant, zh_Hans, zh_Hant]
letters: '\u4e00-\u9fff'
example: pīnyīn
sentence: "孩子们一早就去上学，然后回家和家人一起吃午饭。"
rules: [accents, composed, unspaced]
