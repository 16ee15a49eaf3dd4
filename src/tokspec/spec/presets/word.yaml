# One token for each frequent word, and an unknown token for the rest.
normalizer: NFC
pre_tokenizer: Whitespace
model: WordLevel
special_tokens:
  pad_token: <pad>
  unk_token: <unk>
  bos_token: <s>
  eos_token: </s>
