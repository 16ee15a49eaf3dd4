# The spec, less its corpus. Every other value is the base's. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
# If the base has moved, add: --set base=PATH
base: ../t5
adapt: {extend_by: 300}
model: {type: Unigram}
