"""Follow one text through a tokenizer.

passage has the stages around the model, changes their differences, and trace the model's steps.
explanation is the result, and terminal_view its text. lookup and rounds serve the lab.
"""
