# The same content at nearly the same cost in three languages, though most of the text is English.
#   tokspec build pipelines/balanced.yaml
#   tokspec compare saved_tokenizers/balanced --parallel pipelines/data/parallel

extends: multilingual

corpus:
  - {path: data/sample.txt, language: en}
  - {path: data/german.txt, language: de}
  - {path: data/turkish.txt, language: tr}

model:
  vocab_size: 800
  # Each merge goes to the language whose file here takes the most tokens so far.
  # With no parallel text, write: balance: {ratios: {en: 1, de: 1.2, tr: 1.1}}
  balance: {parallel: data/parallel}
