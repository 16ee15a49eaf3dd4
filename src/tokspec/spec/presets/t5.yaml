# T5: Unigram, with 100 sentinels for span corruption.
normalizer: [Nmt, NFKC]
pre_tokenizer: [WhitespaceSplit, Metaspace]
model: Unigram
post_processor:
  type: TemplateProcessing
  single: $A $eos_token
  pair: $A $eos_token $B $eos_token
special_tokens:
  pad_token: <pad>
  eos_token: </s>
  unk_token: <unk>
  additional_special_tokens:
    - {series: "<extra_id_{}>", count: 100, descending: true, position: last}
model_max_length: 512
