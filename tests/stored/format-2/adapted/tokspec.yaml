# tokspec stored spec, format 2
# The spec, less its corpus. Every other value is the base's. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
# If the base has moved, add: --set base=PATH
base: ../bert
adapt: {prune_to: 180, extend_by: 10}
model: {type: WordPiece}
special_tokens:
  additional_special_tokens:
  - {content: '[E1]'}
