# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer:
- {type: Replace, content: '', regex: '[\x01-\x08\x0b\x0e-\x1f\x7f\u008f\u009f]'}
- {type: Replace, content: ' ', regex: '[\t\n\f\r\u1680\u200b\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd]'}
- {type: Replace, content: ' ', regex: '[\u200c\u200d]'}
- {type: NFKC}
pre_tokenizer:
- {type: WhitespaceSplit}
- {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}
model:
  type: Unigram
  vocab_size: 1500
  unk_token: <unk>
  character_coverage: 1.0
  initial_alphabet: [/, <, '>', a, d, k, m, n, p, s, u]
  min_frequency: 2
  weighted_frequency: false
  byte_fallback: false
post_processor:
- {type: TemplateProcessing, single: $cls_token $A $sep_token, pair: $cls_token $A $sep_token $sep_token $B $sep_token}
decoder:
- {type: Metaspace, replacement: ▁, prepend_scheme: always, split: true}
special_tokens:
  bos_token: {content: <s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  cls_token: {content: <s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  pad_token: {content: <pad>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: </s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  sep_token: {content: </s>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  unk_token: {content: <unk>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  mask_token: {content: <mask>, position: last, lstrip: true, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens: []
  reserve: 0
  position: first
added_tokens: []
model_max_length: 512
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
lossy: true
expect: []
