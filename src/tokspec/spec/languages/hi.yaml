name: Hindi
flores: hin_Deva
letters: '\u0900-\u097f'
example: "किताब कुल क्\u200dष"
sentence: "बच्चे सुबह जल्दी स्कूल गए, और फिर घर लौटकर अपने परिवार के साथ दोपहर का खाना खाया।"
rules: [accents, joiners, whole-words]
