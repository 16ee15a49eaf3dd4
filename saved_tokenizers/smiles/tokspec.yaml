# The spec of this tokenizer, without its corpus. To repeat the build:
#   tokspec build tokspec.yaml
spec_version: 3
language: []
runtimes: []
normalizer: []
pre_tokenizer:
- {type: Split, regex: '\[[^\]]+\]|Br|Cl|%\d\d|.', behavior: isolated, invert: false}
model:
  type: WordLevel
  unk_token: <unk>
  vocab: [<pad>, <unk>, <s>, </s>, <mask>, B, C, N, O, P, S, F, Cl, Br, I, b, c, n, o, p, s, '*', (, ), ., '-', '=', '#', $, ':', /, \, '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '%10', '%11', '%12', '[C@H]', '[C@@H]', '[C@]', '[C@@]', '[nH]', '[n+]', '[N+]', '[N-]', '[NH+]', '[NH2+]', '[NH3+]', '[O-]', '[S-]', '[Si]', '[Se]', '[H]', '[2H]', '[Na+]', '[K+]', '[Cl-]', '[Br-]']
post_processor:
- {type: TemplateProcessing, single: <s> $A </s>, pair: <s> $A </s> $B </s>}
decoder:
- {type: Fuse}
special_tokens:
  pad_token: {content: <pad>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  unk_token: {content: <unk>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  bos_token: {content: <s>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: </s>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  mask_token: {content: <mask>, position: last, lstrip: false, rstrip: false, single_word: false, normalized: false}
  additional_special_tokens: []
  reserve: 0
  position: last
added_tokens: []
model_max_length: 256
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
lossy: false
expect:
- text: ClC(Cl)Cl
  tokens: [Cl, C, (, Cl, ), Cl]
- {text: 'C[C@H](N)C(=O)O', max_tokens: 11, decoded: 'C[C@H](N)C(=O)O'}
- text: '[Xe]'
  tokens: [<unk>]
