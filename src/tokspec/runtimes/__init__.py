"""Tell whether the programs that serve a tokenizer give the ids that transformers gives.

Start at assess.py. data/ has the facts about each runtime, and adapt.py changes a spec to suit
those that it names.
"""
