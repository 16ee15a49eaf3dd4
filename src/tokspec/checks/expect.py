"""Check the spec's own `expect` examples."""

import re
from collections.abc import Iterator, Sequence

from tokspec.checks.ctc import decode_as_text
from tokspec.checks.findings import Finding, error
from tokspec.checks.rendering import Rendering, render_chats, template_for
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.expect import Example

# The spaces that `clean_up_tokenization_spaces` removes.
_LOOSE_SPACE = re.compile(r" (') | ([.?!,]|n't|'m|'s|'ve|'re)")
_NO_DEFAULT = "{{ raise_exception('none of the templates is named default') }}"
_FIX = "Change the spec or the corpus, or the example if this result is right."


def check_examples(bundle: Bundle, examples: Sequence[Example]) -> Iterator[Finding]:
    renderings = _rendered(bundle, examples)
    for example in examples:
        texts = example.texts
        if example.messages:
            text, failure, _, is_endless = next(renderings)
            if failure is not None:
                cause = f"{example.origin()}: the chat template fails on these messages: {failure}."
                yield error("expect", cause, _FIX)
                if is_endless:
                    return
                continue
            texts = (text,)
        bare = bundle.encode(*texts)
        whole = bundle.backend.encode(*texts, add_special_tokens=not example.messages)
        tokens = [bundle.backend.id_to_token(number) for number in bare.ids]
        decoded = decode_as_text(bundle, bare.ids)
        if bundle.config.get("clean_up_tokenization_spaces"):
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
        is_spelled_out = any(wanted for wanted, _ in results.values())
        is_unknown = bundle.unknown_id in bare.ids and str(bundle.model.unk_token) not in shown
        if example.max_tokens is not None and len(tokens) > example.max_tokens:
            cause = f"{shown} takes {len(tokens)} tokens, more than {example.max_tokens}: {tokens}."
            yield error("expect", f"{example.origin('max_tokens')}: {cause}", _FIX)
        elif example.max_tokens and is_unknown and not is_spelled_out:
            cause = f"{shown} takes few tokens only because some of it is unknown: {tokens}."
            yield error("expect", f"{example.origin('max_tokens')}: {cause}", _FIX)


def _rendered(bundle: Bundle, examples: Sequence[Example]) -> Iterator[Rendering]:
    """Render each example's conversation, and stop after one that does not finish."""
    chats = [{"messages": each.messages, "tools": each.tools} for each in examples if each.messages]
    templates = bundle.chat_templates
    jobs = [(template_for(chat, templates) or _NO_DEFAULT, chat) for chat in chats]
    yield from render_chats(bundle, jobs)
