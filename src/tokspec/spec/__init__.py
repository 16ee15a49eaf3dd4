"""YAML to a frozen, typed Spec."""
