name: Finnish
flores: fin_Latn
letters: äö
example: hyvä
rules: [accents, composed]
