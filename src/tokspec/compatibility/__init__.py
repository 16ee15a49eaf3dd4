"""What differs between two tokenizers, and whether a model of the old one can use the new.

difference.py  Difference: the verdict, and how it prints
meanings.py    what each id stands for, and which tokens were added, removed or moved
change.py      Change: any other difference, with a text that shows it
stages.py      the normalizer, pre-tokenizer, post-processor and decoder, compared by trying them
model.py       the same for the merges, scores and options of the model
settings.py    the roles, the flags of added tokens, the chat templates, the class and the config
"""
