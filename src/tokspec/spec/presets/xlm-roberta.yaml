# XLM-RoBERTa: Unigram for masked language modelling in many languages.
normalizer:
  # As in t5.
  - {type: Replace, regex: '[\x01-\x08\x0b\x0e-\x1f\x7f\u008f\u009f]', content: ""}
  - {type: Replace, regex: '[\t\n\f\r\u1680\u200b\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd]', content: " "}
  - {type: Replace, regex: '[\u200c\u200d]', content: " "}
  - NFKC
pre_tokenizer: [WhitespaceSplit, Metaspace]
model: Unigram
post_processor:
  type: TemplateProcessing
  single: $cls_token $A $sep_token
  pair: $cls_token $A $sep_token $sep_token $B $sep_token
special_tokens:
  bos_token: <s>
  cls_token: <s>
  pad_token: <pad>
  eos_token: </s>
  sep_token: </s>
  unk_token: <unk>
  mask_token: {content: <mask>, position: last}
model_max_length: 512
