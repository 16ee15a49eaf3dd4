# Llama 2: BPE on characters, with ▁ for a space and bytes for what it has not seen.
pre_tokenizer:
  - {type: Metaspace, prepend_scheme: first, split: false}
  # The splits that Llama 2 was trained with: words, signs, runs of spaces, digits and line ends.
  - type: Split
    regex: '▁?[\p{L}\p{M}\u200c\u200d]+|▁?[^▁\p{L}\p{M}\p{N}\n]+|▁+(?![^▁])|[▁\p{N}\n]'
model: {type: BPE, byte_fallback: true, fuse_unk: true}
post_processor:
  type: TemplateProcessing
  single: $bos_token $A
  pair: $bos_token $A $bos_token $B
special_tokens:
  unk_token: <unk>
  bos_token: <s>
  eos_token: </s>
  pad_token: <pad>
model_max_length: 4096
