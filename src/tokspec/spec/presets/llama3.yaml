# Llama 3: byte-level BPE that splits numbers into threes and starts each text with BOS.
pre_tokenizer: [{type: Split, named: cl100k}, ByteLevel]
model: {type: BPE, ignore_merges: true}
post_processor:
  type: TemplateProcessing
  single: $bos_token $A
  pair: $bos_token $A $bos_token $B
special_tokens:
  bos_token: <|begin_of_text|>
  eos_token: <|end_of_text|>
  pad_token: <|pad|>
  additional_special_tokens: [<|start_header_id|>, <|end_header_id|>, <|eot_id|>]
  position: last
model_max_length: 8192
