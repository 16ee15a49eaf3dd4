name: Japanese
flores: jpn_Jpan
letters: '\u3041-\u30ff\u4e00-\u9fff'
example: ございます
sentence: "子どもたちは朝早く学校へ行き、そのあと家で家族と昼ご飯を食べました。"
rules: [accents, composed, unspaced]
