name: Burmese
flores: mya_Mymr
letters: '\u1000-\u109f'
example: "မြန်\u200cမာ"
sentence: "ကလေးများသည် မနက်စောစော ကျောင်းသို့ သွားပြီး အိမ်ပြန်ကာ မိသားစုနှင့်အတူ နေ့လယ်စာ စားကြသည်။"
rules: [accents, joiners, whole-words, unspaced]
