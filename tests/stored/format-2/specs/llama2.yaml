# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer:
- {type: Prepend, prepend: ▁}
pre_tokenizer:
- {type: Metaspace, replacement: ▁, prepend_scheme: first, split: false}
- {type: Split, named: llama2, behavior: isolated, invert: false, training_only: true}
model:
  type: BPE
  vocab_size: 1500
  unk_token: <unk>
  character_coverage: 1.0
  initial_alphabet: [▁]
  min_frequency: 2
  weighted_frequency: false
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
- {type: Replace, content: '', regex: '(?<=<unk>|<s>|</s>|<pad>) '}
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
lossy: true
expect: []
