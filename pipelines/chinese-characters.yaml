# Chinese by character, as in Chinese BERT.
#   tokspec build pipelines/chinese-characters.yaml

extends: bert-chinese
language: zh
corpus: data/chinese.txt
model: {vocab_size: 295}  # The sample is small. Chinese BERT has about 21,000.

expect:
  - {text: 我们来尝试分词！, tokens: [我, 们, 来, 尝, 试, 分, 词, ！]}
