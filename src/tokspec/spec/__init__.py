"""From YAML to a frozen, typed Spec: what the user wrote.

loading.py runs the rest: tree.py reads YAML, inheritance.py applies `extends` and `--set` over
presets/, schema/ types each key, validation.py and method_validation.py find mistakes between keys,
and language_rules.py applies languages/. migration.py reads what earlier releases stored.
writing.py and json_schema.py go the other way.
"""
