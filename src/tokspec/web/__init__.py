"""The lab: a local server that answers a page's questions about tokenizers.

server.py speaks HTTP, answers.py has the questions, and example.py what the lab opens on.
"""
