name: Hebrew
flores: heb_Hebr
letters: '\u0591-\u05ea'
example: שָׁלוֹם
sentence: "הילדים הלכו לבית הספר מוקדם בבוקר, ואחר כך חזרו הביתה ואכלו ארוחת צהריים עם המשפחה."
rules: [accents, whole-words]
