# GPT-2: byte-level BPE for a causal model.
pre_tokenizer: ByteLevel
model: BPE
post_processor: {type: ByteLevel, trim_offsets: false}
special_tokens:
  bos_token: <|endoftext|>
  eos_token: <|endoftext|>
  pad_token: <|pad|>
  position: last
model_max_length: 1024
