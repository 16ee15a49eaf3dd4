# tokspec stored spec, format 2
# The spec, less its corpus. Every other value is the base's. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
# If the base has moved, add: --set base=PATH
base: ../bert
adapt: {extend_by: 300, keep_unused: true, whole_words: true, keep_stages: true}
model: {type: WordPiece, weighted_frequency: true}
added_tokens:
- {content: 챗봇}
