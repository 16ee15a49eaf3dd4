# An uncased German BERT that keeps its umlauts, with markers for named entities.
#   tokspec build pipelines/german-bert.yaml

extends: bert-uncased
language: de  # Without it, schön would become schon, which is another word.
corpus: data/german.txt
model: {vocab_size: 280}  # The sample is small. BERT has about 30,000.

special_tokens:
  additional_special_tokens: ["[PERSON]", "[/PERSON]", "[ORT]", "[/ORT]"]

expect:
  - {text: "Schön, schon", tokens: [schön, ",", schon]}
  - {text: "[PERSON]Müller[/PERSON]", tokens: ["[PERSON]", müller, "[/PERSON]"]}
