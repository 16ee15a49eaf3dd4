# One token for each character.
#   tokspec build pipelines/characters.yaml

corpus: data/sample.txt
normalizer: NFC  # So that é is one character, however it was typed.
pre_tokenizer: {type: Split, regex: '\s'}

model:
  type: Character
  min_frequency: 2  # Rarer characters become <unk>,
  initial_alphabet: "0123456789QXZ"  # except for these.

special_tokens:
  pad_token: <pad>
  unk_token: <unk>

expect:
  - {text: "a Z", tokens: [a, " ", Z], decoded: "a Z"}
  - {text: "猫", tokens: [<unk>]}
