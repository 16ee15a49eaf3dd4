# Molecules in SMILES notation, with a fixed vocabulary. Nothing is trained, so there is no corpus.
#   tokspec build pipelines/smiles.yaml

# A token is an atom in brackets, a two-letter halogen, a two-digit ring number or one character.
# Single quotes keep the backslashes as they are.
pre_tokenizer: {type: Split, regex: '\[[^\]]+\]|Br|Cl|%\d\d|.'}

model:
  type: WordLevel
  # In id order. It may also be a file with one token on each line.
  vocab: [
    <pad>, <unk>, <s>, </s>, <mask>,
    B, C, N, O, P, S, F, Cl, Br, I, b, c, n, o, p, s, "*",
    (, ), ., "-", "=", "#", $, ":", /, '\',
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, "%10", "%11", "%12",
    "[C@H]", "[C@@H]", "[C@]", "[C@@]", "[nH]", "[n+]", "[N+]", "[N-]", "[NH+]", "[NH2+]",
    "[NH3+]", "[O-]", "[S-]", "[Si]", "[Se]", "[H]", "[2H]", "[Na+]", "[K+]", "[Cl-]", "[Br-]",
  ]

post_processor: {type: TemplateProcessing, single: <s> $A </s>}

special_tokens:
  pad_token: <pad>
  unk_token: <unk>
  bos_token: <s>
  eos_token: </s>
  mask_token: <mask>

model_max_length: 256

expect:
  - {text: "ClC(Cl)Cl", tokens: [Cl, C, (, Cl, ), Cl]}  # Chloroform.
  - {text: "C[C@H](N)C(=O)O", max_tokens: 11, decoded: "C[C@H](N)C(=O)O"}  # Alanine.
  - {text: "[Xe]", tokens: [<unk>]}
