name: Urdu
flores: urd_Arab
letters: '\u0621-\u0654پچژکگیٹڈڑںھہے'
example: "آپ فوراً خوش\u200cحال ا\u064a\u0643"
rules: [accents, joiners, yeh-and-kaf, whole-words]
