from views import tokenizer  # noqa: F401
