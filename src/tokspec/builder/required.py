"""Turn the entries of `model.require` into the tokens that the vocabulary must hold."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from tokspec.checks.findings import first_few
from tokspec.counting.contexts import LONG_WORD
from tokspec.folders import digest_of
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ids import is_spare
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan, Prune
from tokspec.pipeline.spacing import is_unspaced
from tokspec.progress import Progress
from tokspec.spec.schema.forbid import Forbidden, holds_forbidden
from tokspec.spec.schema.require import Required
from tokspec.spec.tree import Problem, refusal
from tokspec.terminal import clip

_WORD_BEFORE = "x"
_LONGEST_WORD = 1000  # The merges that make a word grow with the square of its length.


def required_tokens(plan: Plan, progress: Progress) -> tuple[list[str], tuple[Required, ...]]:
    """List the tokens, for the saved pipeline. Also return the entries, with their digests."""
    pipeline, forbid = plan.for_saving, plan.pipeline.model.forbid
    removed = plan.start.barred if isinstance(plan.start, Prune) else frozenset()
    spelling, tokens, entries = _Spelling(pipeline), list[str](), []
    added = {token.content for token in pipeline.matched_tokens}
    if taken := [text for entry in pipeline.model.require for text in entry.texts if text in added]:
        progress.note(
            f"model.require does nothing for {first_few(taken)}: a special or added token is split "
            "out of the text first. To replace a base's, also list it in adapt.remove."
        )
    for entry in pipeline.model.require:
        for text in filterfalse(added.__contains__, entry.texts):
            words = spelling.of_term(text)
            if not removed.isdisjoint(words):
                cause = f"{clip(text, 30)!r} is required, and adapt.remove takes out its token."
                raise refusal([Problem(entry.origin(), cause, "Take it off one of the lists.")])
            if any(len(word) > _LONGEST_WORD for word in words):
                unit = "bytes" if pipeline.is_byte_level else "characters"
                cause = (
                    f"{clip(text, 30)!r} is required, and is over {_LONGEST_WORD:,} {unit} long."
                )
                fix = "List words or terms, one on each line. For a longer text, use added_tokens."
                raise refusal([Problem(entry.origin(), cause, fix)])
            tokens += words
        if entry.tokenizer:
            offered = list(_texts_of(load_tokenizer(entry.tokenizer)))
            if entry.digest not in (None, digest := digest_of(json.dumps(offered).encode())):
                cause = f"{entry.tokenizer} has another vocabulary than when this spec was stored."
                raise refusal([Problem(entry.origin(), cause, "To use it, remove the digest.")])
            entry = entry.replace(digest=digest)
            usable = filter(_unwanted_characters(plan).isdisjoint, offered)
            texts = _without_forbidden(usable, forbid)
            spelled = (token for text in texts for token in spelling.after_a_word(text))
            tokens += filterfalse(removed.__contains__, spelled)
        entries.append(entry)
    return [t for t in dict.fromkeys(tokens) if t not in pipeline.fixed_tokens], tuple(entries)


def _unwanted_characters(plan: Plan) -> set[str]:
    """List the characters that another tokenizer's tokens may not bring in.

    SentencePiece refuses NUL. And a base's model knows a line end by its byte token, if it has
    no other.
    """
    if plan.base and plan.keeps_base_tokens and plan.pipeline.model.falls_back:
        return set(map(chr, range(32))) - plan.base.renamed.model.ids.keys()
    return set() if plan.pipeline.is_byte_level else {"\0"}


def _without_forbidden(texts: Iterable[str], forbid: Sequence[Forbidden]) -> Iterator[str]:
    """Leave out a text that holds an entry, or is a long part of one."""
    entries = "\0".join(entry.text.lower() for entry in forbid if entry.text)
    for text in filterfalse(holds_forbidden(forbid), texts):
        if len(core := text.strip().lower()) < LONG_WORD or core not in entries:
            yield text


class _Spelling:
    """Writes a text as the tokens that it would be if each of its words were one."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._split, self._spacing = pipeline.words_function(), pipeline.spacing
        self._prefix, self._suffix = pipeline.model.prefix, pipeline.model.suffix
        self._lead = len("".join(self._split(_WORD_BEFORE)))
        self._line_end = "Ċ" if self._spacing.byte_level else "\n"

    def of_term(self, text: str) -> list[str]:
        """Spell a term after a space, and at the start of a line and of a text.

        In a script without spaces, also spell it within a sentence.
        """
        if text[0].isspace():  # It says itself what precedes it.
            return self.after_a_word(text)
        on_a_new_line = (word.lstrip(self._line_end) for word in self._words_after("\n" + text)[0])
        words = [*self._words_after(" " + text)[0], *on_a_new_line, *self._split(text)]
        tokens = [word + self._suffix for word in words if self._spacing.readable(word).strip()]
        return tokens + self.after_a_word(text) if is_unspaced(text[0]) else tokens

    def after_a_word(self, text: str) -> list[str]:
        words, continues = self._words_after(text)
        if continues:
            words[0] = self._prefix + words[0]
        return [word + self._suffix for word in words]

    def _words_after(self, text: str) -> tuple[list[str], bool]:
        """Split a text that follows a word. Also tell whether it goes on within that word."""
        words, lead = self._split(_WORD_BEFORE + text), self._lead
        while words and lead >= len(words[0]):
            lead -= len(words.pop(0))
        return [words[0][lead:], *words[1:]] if words else [], bool(words and lead)


def _texts_of(tokenizer: Bundle) -> Iterator[str]:
    """Yield the text of each ordinary token, with a space before one that starts a word."""
    model, drops_spaces = tokenizer.model, tokenizer.spacing.drops_spaces
    marks_spaces = tokenizer.spacing.marker or not drops_spaces
    for token in tokenizer.vocabulary.tokens:
        if token in tokenizer.added_ids or model.is_fallback(token) or is_spare(token):
            continue
        try:
            text = tokenizer.bytes_of_token(token).decode()
        except UnicodeError:  # A part of a character is no text.
            continue
        if not text:
            continue
        continues = bool(model.prefix) and token.startswith(model.prefix) and token != model.prefix
        yield text if marks_spaces or continues or is_unspaced(text[0]) else " " + text
