name: Vietnamese
flores: vie_Latn
letters: àáâãèéêìíòóôõùúýăđĩũơưạ-ỹ
example: "Việt Vie\u0323\u0302t"
rules: [accents, composed, whole-words]
