"""What a build runs, and the tokenizer that it makes.

Start at plan.py. resolve.py fills in a spec's defaults, and assemble.py joins a plan and a
vocabulary into a `Bundle`, the typed view of any tokenizer.
"""
