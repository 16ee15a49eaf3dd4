name: Persian
flores: pes_Arab
aliases: [fas, fas_Arab]
letters: '\u0621-\u0654پچژکگی'
example: "آن می\u200cروم \u064a\u0643 \ufef3\ufeda"
sentence: "کودکان صبح زود به مدرسه می\u200cروند و بعد از ظهر به خانه آمده و با پدر و مادر خود در حیاط ناهار را صرف کرده و سپس کتاب را تمام خواهند کرد."
rules: [accents, joiners, yeh-and-kaf, whole-words]
