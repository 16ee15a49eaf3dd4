# ChatML: byte-level BPE with a chat template that marks the assistant's tokens.
pre_tokenizer: [{type: Split, named: cl100k}, ByteLevel]
model: BPE
special_tokens:
  additional_special_tokens: [<|endoftext|>, <|im_start|>]
  eos_token: <|im_end|>
  pad_token: <|pad|>
chat_template: |-
  {%- for message in messages %}
    {{- '<|im_start|>' + message['role'] + '\n' }}
    {%- if message['role'] == 'assistant' %}
      {%- generation %}{{- message['content'] + '<|im_end|>' }}{%- endgeneration %}
    {%- else %}
      {{- message['content'] + '<|im_end|>' }}
    {%- endif %}
    {{- '\n' }}
  {%- endfor %}
  {%- if add_generation_prompt %}{{- '<|im_start|>assistant\n' }}{%- endif %}
