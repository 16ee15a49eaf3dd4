# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer: []
pre_tokenizer:
- {type: Split, named: cl100k, behavior: isolated, invert: false}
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
  ignore_merges: true
post_processor:
- {type: TemplateProcessing, single: $bos_token $A, pair: $bos_token $A $bos_token $B}
decoder:
- {type: ByteLevel}
special_tokens:
  bos_token: {content: <|begin_of_text|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: <|end_of_text|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  pad_token: {content: <|pad|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens:
  - {content: <|start_header_id|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: <|end_header_id|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: <|eot_id|>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  reserve: 0
  position: last
added_tokens: []
model_max_length: 8192
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
lossy: true
expect: []
