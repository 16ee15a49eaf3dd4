# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer: []
pre_tokenizer:
- {type: Split, regex: \s, behavior: isolated, invert: false}
model:
  type: Character
  vocab_size: 1500
  unk_token: <unk>
  character_coverage: 1.0
  initial_alphabet: []
  min_frequency: 0
  byte_fallback: false
  fuse_unk: false
post_processor: []
decoder:
- {type: Fuse}
special_tokens:
  pad_token: {content: <pad>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  unk_token: {content: <unk>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  bos_token: {content: <s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: </s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens: []
  reserve: 0
  position: first
added_tokens: []
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
lossy: true
expect: []
