name: Georgian
flores: kat_Geor
letters: ა-ჰ
