# One token for each character.
pre_tokenizer: {type: Split, regex: '\s'}
model: Character
special_tokens:
  pad_token: <pad>
  unk_token: <unk>
  bos_token: <s>
  eos_token: </s>
