name: Amharic
flores: amh_Ethi
letters: '\u1200-\u137f'
