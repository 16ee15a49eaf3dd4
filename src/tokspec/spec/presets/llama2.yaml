# Llama 2: BPE on characters, with ▁ for a space and bytes for what it has not seen.
# SentencePiece and llama.cpp put their space prefix even before a space, which only Prepend does.
normalizer: Prepend
pre_tokenizer:
  # It adds the prefix itself only under a spec that replaces the normalizer.
  - {type: Metaspace, prepend_scheme: first, split: false}
  - {type: Split, named: llama2, training_only: true}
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
