"""From YAML to a frozen, typed Spec: what the user wrote.

loading.py runs the rest: tree.py reads YAML, inheritance.py applies `extends` and `--set` over
presets/, schema/ types each key, validation.py and method_validation.py find mistakes between keys,
and language_rules.py applies languages/. writing.py and json_schema.py go the other way.
"""
