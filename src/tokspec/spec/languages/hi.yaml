name: Hindi
flores: hin_Deva
letters: '\u0900-\u097f'
example: "किताब कुल क्\u200dष"
rules: [accents, joiners, whole-words]
