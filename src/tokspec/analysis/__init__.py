"""What `compare`, `diff` and `explain` find, as plain data. Each has a package here. They share:

loading: several tokenizers under distinct names. tokens: a text's tokens in readable form.
page_result: a result that is also an HTML page.
"""
