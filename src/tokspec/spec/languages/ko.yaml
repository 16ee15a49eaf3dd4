name: Korean
flores: kor_Hang
letters: 가-힣
example: 한국
rules: [accents, composed]
