# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer:
- {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: false, lowercase: false}
pre_tokenizer:
- {type: BertPreTokenizer}
model:
  type: WordPiece
  vocab_size: 200
  unk_token: '[UNK]'
  character_coverage: 1.0
  initial_alphabet: []
  min_frequency: 2
  weighted_frequency: false
  ties: lowest_id
  continuing_subword_prefix: '##'
  max_input_chars_per_word: 100
post_processor:
- {type: TemplateProcessing, single: $cls_token $A $sep_token, pair: '$cls_token $A $sep_token $B:1 $sep_token:1'}
decoder:
- {type: WordPiece, prefix: '##', cleanup: false}
special_tokens:
  pad_token: {content: '[PAD]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  unk_token: {content: '[UNK]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  cls_token: {content: '[CLS]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  sep_token: {content: '[SEP]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  mask_token: {content: '[MASK]', position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens: []
  reserve: 0
  position: first
added_tokens: []
model_max_length: 512
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, token_type_ids, attention_mask]
lossy: false
expect: []
