name: Russian
flores: rus_Cyrl
letters: а-яё
example: новый
rules: [accents, composed]
