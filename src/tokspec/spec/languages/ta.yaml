name: Tamil
flores: tam_Taml
letters: '\u0b80-\u0bff'
example: "தமிழ் க்\u200cஷ"
sentence: "குழந்தைகள் காலையில் பள்ளிக்குச் சென்றனர், பிறகு வீட்டுக்குத் திரும்பி குடும்பத்துடன் மதிய உணவு சாப்பிட்டனர்."
rules: [accents, joiners, whole-words]
