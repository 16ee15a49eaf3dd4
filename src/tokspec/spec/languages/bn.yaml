name: Bengali
flores: ben_Beng
letters: '\u0980-\u09ff'
example: "বন্ধু র\u200d্যাব"
sentence: "ছেলেমেয়েরা সকালে স্কুলে গেল, তারপর বাড়ি ফিরে পরিবারের সঙ্গে দুপুরের খাবার খেল।"
rules: [accents, joiners, whole-words]
