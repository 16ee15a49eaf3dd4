name: Bengali
flores: ben_Beng
letters: '\u0980-\u09ff'
example: "বন্ধু র\u200d্যাব"
rules: [accents, joiners, whole-words]
