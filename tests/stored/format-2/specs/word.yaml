# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer:
- {type: NFC}
pre_tokenizer:
- {type: Split, regex: '[\p{L}\p{M}\p{N}_\u200c\u200d]+|[^\p{L}\p{M}\p{N}_\u200c\u200d\s]+', behavior: removed, invert: true}
model: {type: WordLevel, vocab_size: 1500, unk_token: <unk>, min_frequency: 0}
post_processor: []
decoder: []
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
