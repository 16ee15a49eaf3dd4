# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer: []
pre_tokenizer:
- {type: Split, named: multilingual, behavior: isolated, invert: false}
- {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
model:
  type: BPE
  vocab_size: 1500
  character_coverage: 1.0
  initial_alphabet: []
  min_frequency: 2
  weighted_frequency: false
  ties: lowest_id
  fuse_unk: false
  byte_fallback: false
  ignore_merges: false
post_processor: []
decoder:
- {type: ByteLevel}
special_tokens:
  bos_token: {content: <|endoftext|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: <|endoftext|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  pad_token: {content: <|pad|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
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
