# Unigram for Persian: one yeh and one kaf, and the zero-width non-joiner kept in its word.
#   tokspec build pipelines/persian.yaml

extends: xlm-roberta
language: fa
corpus: data/persian.txt
model: {vocab_size: 160}  # The sample is small.

expect:
  # Arabic yeh and kaf, then their presentation forms: both become the Persian letters.
  - {text: "\u064a\u0643 \ufef3\ufeda", decoded: "\u06cc\u06a9 \u06cc\u06a9"}
  - {text: "می\u200cروم", decoded: "می\u200cروم"}
