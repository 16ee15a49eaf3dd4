# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
normalizer: []
pre_tokenizer:
- {type: Metaspace, replacement: ▁, prepend_scheme: first, split: false}
- {type: Split, regex: '▁?[\p{L}\p{M}\u200c\u200d]+|▁?[^▁\p{L}\p{M}\p{N}\n]+|▁+(?![^▁])|[▁\p{N}\n]', behavior: isolated, invert: false}
model:
  type: BPE
  vocab_size: 32000
  unk_token: <unk>
  character_coverage: 1.0
  initial_alphabet: [▁]
  min_frequency: 0
  ties: lowest_id
  fuse_unk: true
  byte_fallback: true
  ignore_merges: false
post_processor:
- {type: TemplateProcessing, single: $bos_token $A, pair: $bos_token $A $bos_token $B}
decoder:
- {type: Replace, content: ' ', pattern: ▁}
- {type: ByteFallback}
- {type: Fuse}
- {type: Strip, content: ' ', left: 1, right: 0}
special_tokens:
  unk_token: {content: <unk>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  bos_token: {content: <s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: </s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  pad_token: {content: <pad>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens: []
  reserve: 0
  position: first
added_tokens: []
model_max_length: 4096
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
lossy: false
expect: []
