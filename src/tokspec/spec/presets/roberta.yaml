# RoBERTa: byte-level BPE for masked language modelling.
pre_tokenizer: ByteLevel
model: BPE
post_processor: RobertaProcessing
special_tokens:
  bos_token: <s>
  cls_token: <s>
  pad_token: <pad>
  eos_token: </s>
  sep_token: </s>
  unk_token: <unk>
  mask_token: {content: <mask>, position: last}
model_max_length: 512
