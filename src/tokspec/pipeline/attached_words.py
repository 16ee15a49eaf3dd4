"""The added words that must also match where other letters are attached to them."""

import unicodedata

from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import Series, Token


def with_attached_words(spec: Spec, base: Bundle | None) -> Spec:
    """Turn `single_word` off, unless it is set, for the words that matching whole would fail.

    Korean writes its particles against the word. And where the base cannot encode a word, it
    would make an unknown token of that word with any ending.
    """
    if spec.adapt.whole_words or not spec.added_tokens:
        return spec

    def attaches(entry: Token | Series) -> bool:
        if isinstance(entry, Series) or (base and entry.content in base.added_ids):
            return False
        names = (unicodedata.name(end, "") for end in (entry.content[0], entry.content[-1]))
        if any(name.startswith("HANGUL") for name in names):
            return True
        return bool(base and not spec.adapt.retrain and base.is_unknown(entry.content))

    entries = (e.with_defaults(single_word=False) if attaches(e) else e for e in spec.added_tokens)
    return spec.replace(added_tokens=tuple(entries))
