name: Vietnamese
flores: vie_Latn
letters: àáâãèéêìíòóôõùúýăđĩũơưạ-ỹ
example: "Việt Vie\u0323\u0302t"
sentence: "Bọn trẻ đến trường từ sáng sớm, sau đó về nhà ăn trưa cùng với gia đình."
rules: [accents, composed, whole-words]
