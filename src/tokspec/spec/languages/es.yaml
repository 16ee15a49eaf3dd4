name: Spanish
flores: spa_Latn
letters: áéíñóú
example: año
rules: [accents, composed]
