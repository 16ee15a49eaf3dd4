"""Load YAML as a frozen, typed Spec: what the user wrote.

Start at loading.py, which runs the rest. schema/ has every key.
"""
