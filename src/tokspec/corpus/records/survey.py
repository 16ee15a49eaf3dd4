"""Choose the fields that hold the text, from the first records of a file.

They are those that `field` names, else `text`, else a chat, else the only field with text in it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokspec.corpus.records.paths import ID_KEY, KeyPath, collect, is_message, plain
from tokspec.errors import InputError, suggest

COUNT_NAMES = ("count", "counts", "frequency", "freq", "occurrences")
_CHATS = ("messages", "conversations", "conversation")
_FEW_RECORDS, _MOST_RECORDS, _MOST_CHARACTERS = 8, 1000, 1 << 20
_SAMPLES, _SAMPLE_CHARACTERS = 64, 200
_LISTED_FIELDS = 12

_REFERENCE_KEY = re.compile(
    r"(.*[\W_])?(key|ur[il]|link|hash|sha\d*|md5|digest|path|file_?name|timestamp|date)s?|.*_at"
)
_LABEL_KEY = re.compile(r"(.*[\W_])?(lang|language|label|category|source|split|role|type|license)")
_LABEL = re.compile(r"[\w./-]{1,32}", re.ASCII)
_IDENTIFIER = re.compile(
    r"""[\W\d_]+ | [-+\d.,]+[eE][-+]?\d+  # A number or a date.
      | \d{4}-\d\d-\d\dT\S+
      | <?(\w+://|urn:|data:\w+/)\S+
      | ([\w./-]+[-_:/\#]|[a-z]{2,})\d+ # As in conv-7.
      | ([\w.-]+[-_:])?(?=.*\d)(?=.*[abd-fADE])[\da-fA-F-]{8,}  # A hash, but no SMILES.
      | (?=.*\d)(?=.*[A-Z])(?=.*[abd-kmqt-z])[\w-]{7,40}  # A random key.
      | \[\s*\{.*["'](role|from)["']\s*:.*  # A chat that is still JSON.
    """,
    re.VERBOSE | re.DOTALL,
)


def is_identifier(text: str) -> bool:
    """Whether a value is a number, a date, a URL, a hash or a serial number."""
    return bool(_IDENTIFIER.fullmatch(text.strip()))


@dataclass
class _Found:
    """What was seen at the end of one path."""

    samples: list[str] = field(default_factory=list)  # None of them blank.
    size: int = 0
    has_numbers: bool = False
    is_chat: bool = False

    @property
    def is_blank(self) -> bool:
        return not (self.samples or self.has_numbers)

    def mostly(self, test: Callable[[str], Any]) -> bool:
        return 2 * sum(1 for text in self.samples if test(text)) > len(self.samples)

    def is_named_as_an_id(self, key: str) -> bool:
        has_the_name = ID_KEY.fullmatch(key) or _REFERENCE_KEY.fullmatch(key.casefold())
        return bool(has_the_name) and not self.mostly(lambda text: text.count(" ") > 1)

    def may_hold_text(self, key: str) -> bool:
        if self.is_named_as_an_id(key):
            return False
        return self.is_blank or not all(map(is_identifier, self.samples))

    def is_text(self, key: str) -> bool:
        if self.is_chat or not self.samples:
            return bool(self.samples)
        if self.is_named_as_an_id(key) or self.mostly(is_identifier):
            return False
        repeats = len(self.samples) >= max(_FEW_RECORDS, 4 * len(set(self.samples)))
        is_label = repeats or _LABEL_KEY.fullmatch(key.casefold())
        return not (is_label and all(map(_LABEL.fullmatch, self.samples)))


class FieldChoice(NamedTuple):
    paths: list[KeyPath]
    unread: list[KeyPath]  # They may hold text too.
    # If the one path was all that had text, the keys that are known to hold no other.
    settled_keys: frozenset[str] | None = None

    def names(self) -> tuple[list[str], list[str]]:
        return [".".join(path) for path in self.paths if path], list(map(".".join, self.unread))


class Survey:
    def __init__(self, wanted: Sequence[str] = ()) -> None:
        self._wanted = wanted
        self._found: dict[KeyPath, _Found] = {}
        self._inner: dict[KeyPath, None] = {}  # Every path, in the order first seen.
        self._records = self._size = 0

    def add(self, record: Any) -> None:
        self._records += 1
        self._visit(record, ())

    @property
    def has_enough(self) -> bool:
        if self._records == _FEW_RECORDS and self._is_obvious():
            return True
        return self._records >= _MOST_RECORDS or self._size >= _MOST_CHARACTERS

    def _is_obvious(self) -> bool:
        if self._wanted:
            return all(map(self._named, self._wanted))
        return self._has_strings(self._named("text")) or bool(self._chats())

    def _visit(self, value: Any, path: KeyPath) -> None:
        value = plain(value)
        self._inner[path] = None
        if isinstance(value, dict) and path and is_message(value):
            texts: list[str] = []
            collect(value, (), texts)
            self._note(path, " ".join(texts)).is_chat = True
            self._inner.update(dict.fromkeys(_paths_below(value, path)))
        elif isinstance(value, dict):
            for key, child in value.items():
                self._visit(child, (*path, key if isinstance(key, str) else str(key)))
        elif isinstance(value, list):
            for item in value or [None]:
                self._visit(item, path)
        else:
            self._note(path, value)

    def _note(self, path: KeyPath, value: Any) -> _Found:
        found = self._found.setdefault(path, _Found())
        if not isinstance(value, str):
            found.has_numbers |= value is not None and value == value  # NaN stands for null.
        elif value.strip():
            found.size += len(value)
            self._size += len(value)
            if len(found.samples) < _SAMPLES:
                found.samples.append(value[:_SAMPLE_CHARACTERS])
        return found

    def text_paths(self) -> list[KeyPath]:
        return [path for path, found in self._found.items() if path and found.is_text(path[-1])]

    def choose(self, place: str) -> FieldChoice:
        text, chats = self._named("text"), self._chats()
        settled = None
        if self._wanted:
            paths = list(dict.fromkeys(self._wanted_path(name, place) for name in self._wanted))
        elif text and (self._has_strings(text) or not chats):
            paths = [text]
        elif chats:
            paths = chats
        elif is_message({path[0] for path in self._inner if path}):
            paths = [()]  # Each record is one turn.
        else:
            paths = [self._only_text(place)]
            known = {path[0] for path, found in self._found.items() if path and not found.is_blank}
            settled = frozenset(known)
        if not self._wanted:
            self._refuse_word_counts(paths[0], place)
        unread = [
            path
            for path, found in self._found.items()
            if path and found.may_hold_text(path[-1]) and not any(_overlap(path, p) for p in paths)
        ]
        return FieldChoice(paths, unread, settled)

    def _named(self, name: str) -> KeyPath | None:
        """Find a path by its name, or failing that by its name in any letter case."""
        exact = [path for path in self._inner if ".".join(path) == name]
        alike = [p for p in self._inner if ".".join(p).strip().casefold() == name.casefold()]
        return exact[0] if exact else alike[0] if len(alike) == 1 else None

    def _has_strings(self, path: KeyPath | None) -> bool:
        below = (found for other, found in self._found.items() if path and _overlap(path, other))
        return any(found.samples for found in below)

    def _chats(self) -> list[KeyPath]:
        paths = [(name,) for name in _CHATS]
        return [path for path in paths if path in self._found and self._found[path].is_chat]

    def _wanted_path(self, name: str, place: str) -> KeyPath:
        path = self._named(name)
        if path is None:
            names = [".".join(known) for known in self._inner if known]
            cause = f"{place}: there is no field {name}. {self._listing()}"
            raise InputError(cause, suggest(name, names[:1000]))
        if path in self._found and self._found[path].has_numbers and not self._has_strings(path):
            raise InputError(f"{place}: the field {name} does not hold text. {self._listing()}")
        return path

    def _only_text(self, place: str) -> KeyPath:
        texts = self.text_paths()
        if len(texts) == 1:
            return texts[0]
        if len(self._found) == 1:
            [(path, found)] = self._found.items()
            if not (found.has_numbers or found.is_named_as_an_id(path[-1])):
                return path
        raise self._unclear(place)

    def _unclear(self, place: str) -> InputError:
        largest = sorted(self.text_paths(), key=lambda path: -self._found[path].size)
        names = [".".join(path) for path in largest[:3]] or ["NAME"]
        fix = f"Add `field: {names[0]}` to this source, or pass --set corpus.field={names[0]}"
        if len(names) > 1:
            fix += f"\nTo read several: `field: [{', '.join(names)}]`"
        cause = f"{place}: it is not clear which field holds the text. {self._listing()}"
        return InputError(cause, fix)

    def _listing(self) -> str:
        ranked = sorted(self._found.items(), key=lambda item: -item[1].size)
        width = max((len(".".join(path)) for path, _ in ranked[:_LISTED_FIELDS]), default=0)
        lines = [
            f"The fields of the first {self._records:,} record(s), by their share of the text:"
        ]
        for path, found in ranked[:_LISTED_FIELDS]:
            example = repr(found.samples[0][:50]) if found.samples else "(no text)"
            share = found.size / max(1, self._size)
            lines.append(f"  {'.'.join(path):{width}}  {share:4.0%}  {example}")
        if len(ranked) > _LISTED_FIELDS:
            lines.append(f"  and {len(ranked) - _LISTED_FIELDS:,} more")
        return "\n".join(lines)

    def _refuse_word_counts(self, words: KeyPath, place: str) -> None:
        found = self._found.get(words)
        has_counts = any(self._named(name) in self._found for name in COUNT_NAMES)
        if has_counts and found and not found.mostly(lambda text: " " in text.strip()):
            raise word_counts_as_text(place, ".".join(words))


def word_counts_as_text(place: str, words: str) -> InputError:
    return InputError(
        f"{place}: this is a table of words and their counts, and as text each word counts once.",
        "Give it as {counts: PATH}, as in --set 'corpus={counts: PATH}'. To ignore the counts, "
        f"set `field: {words}` on this source.",
    )


def _overlap(one: KeyPath, other: KeyPath) -> bool:
    """Whether one path lies on or below the other."""
    return one[: len(other)] == other[: len(one)]


def _paths_below(value: Any, path: KeyPath) -> list[KeyPath]:
    value = plain(value)
    if isinstance(value, list):
        return [below for item in value for below in _paths_below(item, path)]
    paths = [path]
    if isinstance(value, dict):
        for key, child in value.items():
            paths += _paths_below(child, (*path, str(key)))
    return paths
