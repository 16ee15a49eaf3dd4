# tokspec stored spec, format 2
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
language: []
runtimes: []
normalizer: []
pre_tokenizer:
- {type: Split, named: cl100k, behavior: isolated, invert: false}
- {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
model:
  type: BPE
  vocab_size: 300
  character_coverage: 1.0
  initial_alphabet: []
  min_frequency: 2
  weighted_frequency: false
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
chat_template: "{#- ChatML, with tools, calls, results and reasoning in the Hermes form. -#}\n{%- macro text(content) %}\n  {%- if content is string %}\n    {{- content }}\n  {%- elif content is mapping or content is number %}\n    {{- raise_exception('content must be text or a list of text parts') }}\n  {%- elif content %}\n    {%- for part in content %}\n      {%- if part is string %}\n        {{- part }}\n      {%- elif part.type == 'text' and part.text is string %}\n        {{- part.text }}\n      {%- else %}\n        {{- raise_exception('a part must be {\"type\": \"text\", \"text\": ...}, and this has the type ' ~ part.type) }}\n      {%- endif %}\n    {%- endfor %}\n  {%- endif %}\n{%- endmacro %}\n\n{%- macro tool_call(function) %}\n  {%- set arguments = function.arguments or {} %}\n  {%- if function.name is not string or function.parameters or function.args or function.input %}\n    {{- raise_exception('a tool call must have a name, and its values under arguments') }}\n  {%- elif arguments is mapping %}\n    {%- set arguments = arguments | tojson %}\n  {%- elif arguments is not string or (arguments | trim)[:1] != '{' %}\n    {{- raise_exception('the arguments of a tool call must be a mapping, or a JSON object as text') }}\n  {%- endif %}\n  {{- '<tool_call>\\n{\"name\": ' + function.name | tojson + ', \"arguments\": ' + arguments + '}\\n</tool_call>' }}\n{%- endmacro %}\n\n{%- if documents %}\n  {{- raise_exception('this template has no place for documents: put them in a message') }}\n{%- endif %}\n{%- set opens_with_system = messages and messages[0].role == 'system' %}\n{%- set tool_list %}\n  {%- if tools %}\n    {{- '# Tools\\n\\nThese functions can be called:\\n<tools>\\n' }}\n    {%- for tool in tools %}\n      {{- tool | tojson + '\\n' }}\n    {%- endfor %}\n    {{- '</tools>\\n\\nWrite each call as a JSON object between these tags:\\n' }}\n    {{- '<tool_call>\\n{\"name\": <function-name>, \"arguments\": <args-json-object>}\\n</tool_call>' }}\n  {%- endif %}\n{%- endset %}\n{%- if tools and not opens_with_system %}\n  {{- '<|im_start|>system\\n' + tool_list + eos_token + '\\n' }}\n{%- endif %}\n\n{%- for message in messages %}\n  {%- set content = message.content %}\n  {%- set reasoning = message.reasoning_content or message.reasoning or message.thinking %}\n  {%- if message.function_call or message.refusal or message.audio %}\n    {{- raise_exception('function_call, refusal and audio are not rendered: use tool_calls or content') }}\n  {%- elif message.images or (not content and (message.text or message.value or message.parts)) %}\n    {{- raise_exception('a message must have its text under content, and no images') }}\n  {%- elif message.tools and not tools %}\n    {{- raise_exception('tools in a message are not rendered: pass them as tools') }}\n  {%- elif message.role == 'assistant' %}\n    {{- '<|im_start|>assistant\\n' }}\n    {%- generation %}\n      {%- if reasoning %}\n        {{- '<think>\\n' + text(reasoning) + '\\n</think>\\n\\n' }}\n      {%- endif %}\n      {{- text(content) }}\n      {%- for entry in message.tool_calls or [] %}\n        {{- '\\n' if text(content) or not loop.first else '' }}\n        {{- tool_call(entry.function or entry) }}\n      {%- endfor %}\n      {{- '' + eos_token }}\n    {%- endgeneration %}\n    {{- '\\n' }}\n  {%- elif message.tool_calls or reasoning %}\n    {{- raise_exception('only the assistant can have tool_calls or reasoning') }}\n  {%- elif message.role == 'tool' %}\n    {%- set is_text = content is undefined or content is none or content is string %}\n    {%- set has_parts = not is_text and content is sequence and content[0] is mapping and content[0].type in ['text', 'image', 'image_url', 'audio', 'video'] %}\n    {{- '<|im_start|>tool\\n' if loop.first or messages[loop.index0 - 1].role != 'tool' else '' }}\n    {{- '<tool_response>\\n' + (text(content) if is_text or has_parts else content | tojson) + '\\n</tool_response>' }}\n    {{- eos_token + '\\n' if loop.last or messages[loop.index0 + 1].role != 'tool' else '\\n' }}\n  {%- else %}\n    {{- '<|im_start|>' + message.role + '\\n' + text(content) }}\n    {{- '\\n\\n' + tool_list if tools and loop.first and opens_with_system else '' }}\n    {{- eos_token + '\\n' }}\n  {%- endif %}\n{%- endfor %}\n{%- if add_generation_prompt %}\n  {{- '<|im_start|>assistant\\n' }}\n{%- endif %}\n"
lossy: false
expect: []
