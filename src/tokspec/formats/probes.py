"""Texts to try a tokenizer on, and the first of them that tells two pipelines apart."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tokspec.pipeline.bundle import AddedToken, Bundle
from tokspec.pipeline.hf import Json, stages_only, words_function

# Model-written, to hold what pipelines tend to lose.
AWKWARD_TEXTS = (
    "the cat sat on a mat",
    "Don't stop: it's 3.14, not a12b (really)!",
    "two  spaces,\ta tab\nand a line end \n\n  indented",
    " a leading space and a trailing one ",
    "Müller için é ü naïve Ελλάδα привет",
    "किताब น้ำดี می\u200cروم 我们 喜欢 한국어",
    "a cat 🐈 and a family 👩\u200d👧",
    "<0x41> and \\n and {braces} and $1",
)
EVERYDAY_TEXTS = ("The cat sat.", "It cost 2000 in 1999", "Schön", "I'M here.\nNext(line)", "北京")
UNUSUAL_TEXTS = (*AWKWARD_TEXTS, "a  1", "e\u0301")
# Model-written. Dialects of regular expressions disagree on these.
_RARE_TEXTS = ("x² ½ ٣٤ ⓐ a_b", "a\u00a0b\u2003c\r\n d\n", "1234567 ১২৩৪ «Ab» aB", "ＡＢ ﬁn …")
TRIAL_TEXTS = (*EVERYDAY_TEXTS, *UNUSUAL_TEXTS, *_RARE_TEXTS)
_NUMBER = re.compile("[0-9]+")


def texts_with_special_tokens(bundle: Bundle) -> list[str]:
    """Make chat-like texts, since pipelines differ in the space after a special token."""
    tokens = list(bundle.special_ids)
    return [
        f"{token}{gap}Hello {token}" for token in tokens[:1] + tokens[-1:] for gap in ("", "\n")
    ]


def texts_of_new_tokens(base: Bundle, result: Bundle) -> list[str]:
    """Return the texts of each kind of added token that the base lacks, and of some others."""
    old = set(base.vocabulary.tokens)
    new = [number for number, token in enumerate(result.vocabulary.tokens) if token not in old]
    some = new[:: len(new) // 100 + 1]
    texts = [result.bytes_of_id(number).decode(errors="ignore").strip() or "a" for number in some]
    added = numbered_series(token for token in result.added_tokens if token.content not in old)
    ends = (token.content for series in added for token in (series[0], series[-1]))
    return list(dict.fromkeys([*texts, *ends]))


def numbered_series(tokens: Iterable[AddedToken]) -> list[list[AddedToken]]:
    """Group the tokens that differ only in their numbers.

    >>> tokens = [AddedToken(0, text) for text in ("<a1>", "<a2>", "<b2>", "<a10>")]
    >>> [[token.content for token in series] for series in numbered_series(tokens)]
    [['<a1>', '<a2>', '<a10>'], ['<b2>']]
    """
    series = defaultdict(list)
    for token in tokens:
        series[_NUMBER.sub("0", token.content), token[2:]].append(token)  # With the same flags.
    return list(series.values())


def first_difference(bundle: Bundle, stages: Json, texts: Iterable[str]) -> str | None:
    """Describe a text that gets other tokens when these stages come before the model."""
    tokenize = bundle.backend.model.tokenize
    our_words, their_words = words_function(bundle.backend), words_function(stages_only(stages))
    for text in texts:
        ours = [token.value for word in our_words(text) for token in tokenize(word)]
        theirs = [token.value for word in their_words(text) for token in tokenize(word)]
        if ours != theirs:
            return f"{text!r} gives {theirs}, not {ours}."
    return None
