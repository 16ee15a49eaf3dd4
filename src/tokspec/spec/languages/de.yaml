name: German
flores: deu_Latn
letters: äöüß
example: schön
rules: [accents, composed]
