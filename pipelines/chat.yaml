# A chat model with ChatML turns, tool calls and visible reasoning.
#   tokspec build pipelines/chat.yaml

# The preset brings <|im_start|>, <|im_end|> as eos, a pad token, and a chat template that marks
# the assistant's tokens. For another template, write `chat_template: {file: chat.jinja}`.
extends: chatml
corpus: data/sample.txt

model:
  vocab_size: 1500
  pad_to_multiple_of: 64  # Reserved tokens round the size up to 1,536.

special_tokens:
  additional_special_tokens: [<|tool_call|>, <|tool_result|>]  # Added to the preset's own.

added_tokens: [<think>, </think>]  # These survive skip_special_tokens, so a parser can see them.

model_max_length: 8192

expect:
  - messages:
      - {role: user, content: Hi}
      - {role: assistant, content: <think>Greet.</think>Hello}
    decoded: |
      <|im_start|>user
      Hi<|im_end|>
      <|im_start|>assistant
      <think>Greet.</think>Hello<|im_end|>
