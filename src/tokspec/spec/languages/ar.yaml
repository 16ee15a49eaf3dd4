name: Arabic
flores: arb_Arab
aliases: [ara]
letters: '\u0621-\u0652'
example: أيضًا
rules: [accents, whole-words]
