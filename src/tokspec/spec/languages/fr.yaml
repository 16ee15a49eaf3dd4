name: French
flores: fra_Latn
letters: àâçèéêëîïôùûœ
example: été
rules: [accents, composed]
