# tokspec stored spec, format 2
# The spec, less its corpus. Every other value is the base's. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
# If the base has moved, add: --set base=PATH
base: ../chatml
adapt: {retrain: 900}
model:
  type: BPE
  superwords: {sample: 64000000, regex: '\p{N}{1,3}|[\r\n]+'}
