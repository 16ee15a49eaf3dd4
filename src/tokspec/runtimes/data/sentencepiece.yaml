# SentencePiece 0.2. It has a character map, two switches for spaces, and no pre-tokenizer.
# A split may still be saved if no token spans it. Each is listed with what such a token would hold.
needless_splits:
  Metaspace: '[\s\S]▁'
  Digits: '\p{N}\P{N}|\P{N}\p{N}'
  '\p{N}': '\p{N}[\s\S]|[\s\S]\p{N}'
  '\p{N}|[\r\n]+': '\p{N}[\s\S]|[\s\S]\p{N}|[^\r\n][\r\n]|[\r\n][^\r\n]'
  '▁*[^▁]+|▁+': '[^▁]▁'
  '<(?=0)': '<0'
# What a Replace may look for, if it only does what remove_extra_whitespaces does.
space_patterns: [' {2,}', ' +', '\A +|[ ▁]+\z|(?<= ) +']
ignored_flags: [single_word, lstrip, rstrip, normalized]
always_prefixes: true
