# GPT-2's tokenizer, with 10 more tokens learned from your own text. No id moves.
# It needs the Hugging Face Hub.
#   tokspec build pipelines/extend.yaml
#   tokspec resize openai-community/gpt2 saved_tokenizers/extend -o my-gpt2

base: openai-community/gpt2
corpus: data/sample.txt

adapt:
  extend_by: 10  # The sample is small, and GPT-2 knows most of its words.
  # prune_to: 20000  # First drop the tokens that the corpus needs least. This moves ids.

model:
  pad_to_multiple_of: 64  # Round the size up with reserved tokens.

special_tokens:
  pad_token: <|pad|>  # GPT-2 has none.

expect:
  - {text: "Hello world<|endoftext|>", ids: [15496, 995, 50256]}
