# T5: Unigram, with 100 sentinels for span corruption.
normalizer:
  # Nmt, written out, as transformers.js lacks it: control characters go, odd spaces become plain.
  - {type: Replace, regex: '[\x01-\x08\x0b\x0e-\x1f\x7f\u008f\u009f]', content: ""}
  - {type: Replace, regex: '[\t\n\f\r\u1680\u200b\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd]', content: " "}
  - {type: Replace, regex: '[\u200c\u200d]', content: " "}
  - NFKC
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
