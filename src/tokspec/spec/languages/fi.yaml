name: Finnish
flores: fin_Latn
letters: äö
example: hyvä
sentence: "Lapset menivät aamulla kouluun ja palasivat sitten kotiin syömään lounasta perheen kanssa."
rules: [accents, composed]
