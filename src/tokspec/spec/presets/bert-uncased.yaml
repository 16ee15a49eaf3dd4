# BERT: WordPiece on lower-cased text with its accents stripped.
normalizer: {type: BertNormalizer, lowercase: true}
pre_tokenizer: BertPreTokenizer
model: WordPiece
post_processor:
  type: TemplateProcessing
  single: $cls_token $A $sep_token
  pair: $cls_token $A $sep_token $B:1 $sep_token:1
special_tokens:
  pad_token: "[PAD]"
  unk_token: "[UNK]"
  cls_token: "[CLS]"
  sep_token: "[SEP]"
  mask_token: "[MASK]"
model_max_length: 512
