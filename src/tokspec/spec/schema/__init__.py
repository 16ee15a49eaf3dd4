"""The keys of a spec."""
