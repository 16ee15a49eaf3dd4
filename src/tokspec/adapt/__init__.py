"""Start from an existing tokenizer.

load.py       load a spec's `base`; rename.py applies `special_tokens.rename` to it
overlay.py    lay the spec over the base's pipeline and tokens
conflicts.py  what a spec may not ask of its base
selection.py  the tokens that `adapt.remove` and `adapt.keep` name, and the spare slots
recipe.py     a short spec for a tokenizer's pipeline, for `init --from`
keep_class.py hand on the tokenizer class and its files; timestamps.py guards one kind of class
lineage.py    what a folder records of its base, so that a model can follow it
"""
