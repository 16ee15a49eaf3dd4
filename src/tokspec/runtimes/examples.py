"""Show a text on which a runtime differs. Only ordinary text stops an export."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from tokspec.formats.probes import EVERYDAY_TEXTS, TRIAL_TEXTS, first_difference
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.runtimes.facts import Mismatch

# Model-written. No form of Unicode normalization that composes letters changes them.
ORDINARY_TEXTS = (
    *EVERYDAY_TEXTS,
    "Don't stop: it’s (really) well-known!",
    "In 2024, 1234567 people paid $10.50.",
    "def getName(self):\n    return self.x[0]\n\n",
    "sizes = [\n    10,\n]",
    "Die Straße führt über Köln.",
    "Ankara'da ve İzmir'in içinde",
    "l'été, c'est qu'il",
    "Это был хороший день.",
    "این کتاب را می\u200cخوانم",
    "यह किताब अच्छी है।",
    "বাংলা ভাষা",
    "วันนี้อากาศดี",
    "我们喜欢这本书。",
    "これは日本語の本です。",
)
RARE_TEXTS = tuple(sorted(set(TRIAL_TEXTS) - set(ORDINARY_TEXTS), key=lambda t: (len(t), t)))
_COMMON_TOKENS = 2000


def mismatch_of(
    bundle: Bundle, stages: Json, cause: str, fix: str, more_texts: Iterable[str] = ()
) -> Mismatch:
    """Describe a runtime that runs these stages in place of the tokenizer's own.

    A difference that no text shows is minor, and is still reported: other texts may show it.
    """
    stages = bundle.tokenizer_json | stages
    if shown := first_difference(bundle, stages, [*ORDINARY_TEXTS, *more_texts]):
        return Mismatch(f"{cause}: {shown.removesuffix('.')}", fix)
    shown = first_difference(bundle, stages, RARE_TEXTS) or "rare text may get other ids"
    return Mismatch(f"{cause}: {shown.removesuffix('.')}", fix, "minor")


def common_tokens(bundle: Bundle) -> Iterator[str]:
    """Yield the text of the first tokens that were learned, which is common in their corpus."""
    model = bundle.model
    merged = (model.joined(*merge) for merge in model.merges)
    for token in islice(merged if model.type == "BPE" else model.ids, _COMMON_TOKENS):
        if token not in bundle.added_ids and not model.is_fallback(token):
            with suppress(UnicodeDecodeError):
                yield bundle.bytes_of_token(token).decode()


def is_word(token: str, bundle: Bundle) -> bool:
    """Tell whether ordinary text holds an added token, as it holds C++ and not <think>."""
    return token not in bundle.special_ids and (token[0].isalnum() or token[-1].isalnum())
