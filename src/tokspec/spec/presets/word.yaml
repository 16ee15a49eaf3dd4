# One token for each frequent word, and an unknown token for the rest.
normalizer: NFC
# Runs of letters and digits, and runs of other signs. `Whitespace` splits much the same, but
# transformers.js runs it on ASCII letters alone.
pre_tokenizer:
  type: Split
  regex: '[\p{L}\p{M}\p{N}_\u200c\u200d]+|[^\p{L}\p{M}\p{N}_\u200c\u200d\s]+'
  behavior: removed
  invert: true
model: WordLevel
special_tokens:
  pad_token: <pad>
  unk_token: <unk>
  bos_token: <s>
  eos_token: </s>
