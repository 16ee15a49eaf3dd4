"""The lab: a local server that answers a page's questions about tokenizers."""
