name: Chinese
flores: zho_Hans
aliases: [zho_Hant, cmn_Hans, cmn_Hant, zh_Hans, zh_Hant]
letters: '\u4e00-\u9fff'
example: pīnyīn
rules: [accents, composed, unspaced]
