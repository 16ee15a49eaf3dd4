name: Ukrainian
flores: ukr_Cyrl
letters: а-яєіїґ
example: Київ
sentence: "Діти рано вранці пішли до школи, а потім повернулися додому й пообідали разом із батьками."
rules: [accents, composed]
