name: Persian
flores: pes_Arab
aliases: [fas, fas_Arab]
letters: '\u0621-\u0654پچژکگی'
example: "آن می\u200cروم \u064a\u0643 \ufef3\ufeda"
rules: [accents, joiners, yeh-and-kaf, whole-words]
