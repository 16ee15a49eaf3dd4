"""Follow one text through a tokenizer.

Start at explanation.py. trace.py follows the model, and passage.py the stages around it.
"""
