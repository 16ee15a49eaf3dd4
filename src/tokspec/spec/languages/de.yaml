name: German
flores: deu_Latn
letters: äöüß
example: schön
sentence: "Die Kinder gingen am frühen Morgen zur Schule und kamen später nach Hause, um mit der Familie zu essen."
rules: [accents, composed]
