name: Arabic
flores: arb_Arab
aliases: [ara]
letters: '\u0621-\u0652'
example: أيضًا
sentence: "ذهب الأطفال إلى المدرسة في الصباح الباكر، ثم عادوا إلى البيت وتناولوا الغداء مع أسرتهم قبل أن يخرجوا للعب في الحديقة معًا."
rules: [accents, whole-words]
