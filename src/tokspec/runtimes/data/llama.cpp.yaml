# llama.cpp, build 9222. It takes no pattern from a file, only the name of one of its own.
# `splits` are the regular expressions that split the text in turn, or their names in a spec.
# Of the rows with a tokenizer's splits, the first that changes none of its ids is taken.
pre_tokenizers:
  - {name: gpt-2, splits: [gpt2]}
  - {name: jina-v2-code, splits: [gpt2], lstrip: [<mask>]}
  - {name: smollm, splits: ['\p{N}', gpt2]}
  - {name: llama-bpe, splits: [cl100k], ignore_merges: true}
  - {name: dbrx, splits: [cl100k]}
  - {name: qwen35, splits: [qwen35]}
  - name: qwen2
    splits:
      - (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  - {name: superbpe, splits: [superbpe]}
  - name: superbpe
    splits: ['\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))']
    limit: groups only the digits 0 to 9 into threes, so a long number such as ٥٥٠٠٠ may get other ids
superwords: superbpe
rules:
  - does: >-
      the pattern is qwen35, which keeps combining marks with their letters, but splits numbers
      into digits, and words at a zero-width joiner or an English contraction
    edits:
      - {stage: pre_tokenizer, find: {type: Split, named: multilingual}, set: &qwen35 {named: qwen35, regex: null}}
      - stage: pre_tokenizer
        find:  # What the languages' rules make of cl100k.
          type: Split
          regex: '[^\r\n\p{L}\p{N}]?[\p{L}\p{M}\u200c\u200d]+|\p{N}{1,3}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
        set: *qwen35
ignored_flags: [single_word, lstrip, rstrip, normalized]
always_prefixes: true
