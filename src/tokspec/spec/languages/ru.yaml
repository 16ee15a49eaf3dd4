name: Russian
flores: rus_Cyrl
letters: а-яё
example: новый
sentence: "Дети рано утром пошли в школу, а потом вернулись домой и пообедали вместе с родителями."
rules: [accents, composed]
