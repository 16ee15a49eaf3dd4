# Byte-level BPE for a causal model in any script: marks and joiners stay with their letters.
pre_tokenizer: [{type: Split, named: multilingual}, ByteLevel]
model: BPE
special_tokens:
  bos_token: <|endoftext|>
  eos_token: <|endoftext|>
  pad_token: <|pad|>
