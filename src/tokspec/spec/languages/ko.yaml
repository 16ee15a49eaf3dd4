name: Korean
flores: kor_Hang
letters: 가-힣
example: 한국
sentence: "아이들은 아침 일찍 학교에 갔다가 집에 돌아와 가족과 함께 점심을 먹었다."
rules: [accents, composed]
