name: Urdu
flores: urd_Arab
letters: '\u0621-\u0654پچژکگیٹڈڑںھہے'
example: "آپ فوراً خوش\u200cحال ا\u064a\u0643"
sentence: "بچے صبح سویرے اسکول گئے، اور پھر گھر واپس آ کر اپنے خاندان کے ساتھ دوپہر کا کھانا کھایا۔"
rules: [accents, joiners, yeh-and-kaf, whole-words]
