# An uncased Turkish BERT, in which I lower-cases to ı and İ to i.
#   tokspec build pipelines/turkish.yaml

extends: bert-uncased
language: tr
corpus: data/turkish.txt
model: {vocab_size: 250}  # The sample is small.

expect:
  - {text: "IŞIK İz", decoded: "ışık iz"}
  - {text: "Ankara'da", tokens: [ankara, "'", da]}
