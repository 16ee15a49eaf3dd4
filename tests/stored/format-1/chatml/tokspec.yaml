# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
normalizer: []
pre_tokenizer:
- {type: Split, named: cl100k, behavior: isolated, invert: false}
- {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
model:
  type: BPE
  vocab_size: 320
  character_coverage: 1.0
  initial_alphabet: []
  min_frequency: 0
  ties: lowest_id
  fuse_unk: false
  byte_fallback: false
  ignore_merges: false
post_processor: []
decoder:
- {type: ByteLevel}
special_tokens:
  additional_special_tokens:
  - {content: <|endoftext|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: <|im_start|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: <|im_end|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  - {content: <|pad|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  eos_token: {content: <|im_end|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  pad_token: {content: <|pad|>, position: first, lstrip: false, rstrip: false, single_word: false, normalized: false}
  reserve: 0
  position: first
added_tokens: []
padding_side: right
truncation_side: right
clean_up_tokenization_spaces: false
model_input_names: [input_ids, attention_mask]
chat_template: "{%- for message in messages %}\n  {{- '<|im_start|>' + message['role'] + '\\n' }}\n  {%- if message['role'] == 'assistant' %}\n    {%- generation %}{{- message['content'] + eos_token }}{%- endgeneration %}\n  {%- else %}\n    {{- message['content'] + eos_token }}\n  {%- endif %}\n  {{- '\\n' }}\n{%- endfor %}\n{%- if add_generation_prompt %}{{- '<|im_start|>assistant\\n' }}{%- endif %}"
lossy: false
expect: []
