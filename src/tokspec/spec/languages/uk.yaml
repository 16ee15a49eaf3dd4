name: Ukrainian
flores: ukr_Cyrl
letters: а-яєіїґ
example: Київ
rules: [accents, composed]
