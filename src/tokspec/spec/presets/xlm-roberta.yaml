# XLM-RoBERTa: Unigram for masked language modelling in many languages.
normalizer: [Nmt, NFKC]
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
