"""Build a tokenizer folder from a spec.

Start at flow.py, which has the steps of every build, sweep and count.
"""
