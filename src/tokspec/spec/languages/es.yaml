name: Spanish
flores: spa_Latn
letters: áéíñóú
example: año
sentence: "Los niños fueron a la escuela temprano y después volvieron a casa para comer con su familia en el patio."
rules: [accents, composed]
