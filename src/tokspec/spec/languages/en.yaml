name: English
flores: eng_Latn
