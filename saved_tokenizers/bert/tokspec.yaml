# The spec of this tokenizer, without its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
spec_version: 3
language: []
runtimes: []
normalizer:
- {type: NFC}
- {type: Lowercase}
pre_tokenizer:
- {type: BertPreTokenizer}
model:
  type: WordPiece
  vocab_size: 1500
  unk_token: '[UNK]'
  min_frequency: 2
  require: []
  forbid: []
  character_coverage: 1.0
  initial_alphabet: []
  dedup: true
  ties: lowest_id
  continuing_subword_prefix: '##'
post_processor:
- {type: TemplateProcessing, single: '[CLS] $A [SEP]', pair: '[CLS] $A [SEP] $B:1 [SEP]:1'}
decoder:
- {type: WordPiece, prefix: '##', cleanup: false}
special_tokens:
  pad_token: {content: '[PAD]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  unk_token: {content: '[UNK]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  cls_token: {content: '[CLS]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  sep_token: {content: '[SEP]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  mask_token: {content: '[MASK]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens:
  - {content: '[E1]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: '[/E1]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  reserve: 0
  position: first
added_tokens: []
model_max_length: 512
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, token_type_ids, attention_mask]
lossy: false
expect:
- text: The
  tokens: [the]
- text: '[E1]The river[/E1]'
  tokens: ['[E1]', the, river, '[/E1]']
