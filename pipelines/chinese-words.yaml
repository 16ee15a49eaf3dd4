# Chinese by word. With no corpus, the vocabulary is Jieba's dictionary.
#   pip install ".[jieba]"
#   tokspec build pipelines/chinese-words.yaml

segmenter: jieba
model: Unigram  # Add a vocab_size to keep only the most frequent words.

special_tokens:
  pad_token: <pad>
  unk_token: <unk>

expect:
  - {text: 我们来尝试分词！, tokens: [我们, 来, 尝试, 分词, ！]}
