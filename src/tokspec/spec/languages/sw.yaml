name: Swahili
flores: swh_Latn
aliases: [swa]
