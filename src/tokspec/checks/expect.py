"""The spec's own `expect` examples hold."""

import re
from collections.abc import Iterable, Iterator

from tokspec.checks.findings import Finding, error
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.root import Example

# The spaces that `clean_up_tokenization_spaces` removes.
_LOOSE_SPACE = re.compile(r" (') | ([.?!,]|n't|'m|'s|'ve|'re)")
_FIX = "Change the spec or the corpus, or the example if this result is right."


def check_examples(bundle: Bundle, examples: Iterable[Example]) -> Iterator[Finding]:
    for example in examples:
        try:
            texts = example.texts or (_rendered(bundle, example),)
        except Exception as failure:
            cause = f"{example.origin()}: the chat template fails on these messages: {failure}."
            yield error("expect", cause, _FIX)
            continue
        bare = bundle.backend.encode(*texts, add_special_tokens=False)
        whole = bundle.backend.encode(*texts, add_special_tokens=not example.messages)
        tokens = [bundle.backend.id_to_token(number) for number in bare.ids]
        decoded = bundle.backend.decode(bare.ids, skip_special_tokens=False)
        if bundle.config["clean_up_tokenization_spaces"]:
            decoded = _LOOSE_SPACE.sub(r"\1\2", decoded)
        results = {
            "tokens": (example.tokens and list(example.tokens), tokens),
            "ids": (example.ids and list(example.ids), whole.ids),
            "decoded": (example.decoded, decoded),
        }
        shown = " and ".join(map(repr, texts))
        for key, (wanted, found) in results.items():
            if wanted is not None and (wanted or None) != (found or None):
                cause = f"{example.origin(key)}: {shown} gives {key} {found!r}, not {wanted!r}."
                yield error("expect", cause, _FIX)
        if example.max_tokens is not None and len(tokens) > example.max_tokens:
            cause = f"{shown} takes {len(tokens)} tokens, more than {example.max_tokens}: {tokens}."
            yield error("expect", f"{example.origin('max_tokens')}: {cause}", _FIX)


def _rendered(bundle: Bundle, example: Example) -> str:
    from tokspec.spec.chat_template import render

    return render(bundle.config["chat_template"], example.messages or (), bundle.roles)
