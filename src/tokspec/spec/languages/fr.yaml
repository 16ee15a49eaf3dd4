name: French
flores: fra_Latn
letters: àâçèéêëîïôùûœ
example: été
sentence: "Les enfants sont partis pour l'école de bonne heure, puis ils sont rentrés manger avec leur famille à midi."
rules: [accents, composed]
