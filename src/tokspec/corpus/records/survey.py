"""Choose the fields that hold the text, from the first records of a file.

They are those that `field` names, else `text`, else a chat, else the only field with text in it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokspec.corpus.faults import Place
from tokspec.corpus.records.paths import KeyPath, collect, is_message, is_null, plain, text_keys
from tokspec.corpus.records.values import FieldValues, is_identifier, is_json_chat
from tokspec.errors import InputError, suggest

COUNT_NAMES = ("count", "counts", "frequency", "freq", "occurrences")
_CHATS = ("messages", "conversations", "conversation")
_SPEAKER_KEYS = ("role", "from", "name")
_FEW_RECORDS, MOST_RECORDS, _MOST_CHARACTERS = 8, 1000, 1 << 20
_SAMPLES, _SAMPLE_CHARACTERS = 64, 200
_LISTED_FIELDS = 12


class FieldChoice(NamedTuple):
    paths: list[KeyPath]
    unread: list[KeyPath]  # They may hold text too.
    known_keys: frozenset[Any]  # Those that the first records had at their top.
    # If the one path was all that had text, the keys that are known to hold no other.
    settled_keys: frozenset[str] | None = None

    def names(self) -> tuple[list[str], list[str]]:
        return [".".join(path) for path in self.paths if path], list(map(".".join, self.unread))


class Survey:
    def __init__(self, wanted: Sequence[str] = ()) -> None:
        self._wanted = wanted
        self._found: dict[KeyPath, FieldValues] = {}
        self._inner: dict[KeyPath, None] = {}  # Every path, in the order first seen.
        self._turn_fields: dict[KeyPath, bool] = {}  # Whether each is read with its turn.
        self._records = self._size = 0

    def add(self, record: Any) -> None:
        self._records += 1
        self._visit(record, ())

    @property
    def has_enough(self) -> bool:
        if self._records == _FEW_RECORDS and self._is_obvious():
            return True
        return self._records >= MOST_RECORDS or self._size >= _MOST_CHARACTERS

    def _is_obvious(self) -> bool:
        if self._wanted:
            return all(map(self._named, self._wanted))
        return self._has_strings(self._named("text")) or bool(self._chats())

    def _visit(self, value: Any, path: KeyPath) -> None:
        value = plain(value)
        self._inner[path] = None
        is_turn = isinstance(value, dict) and is_message(value)
        if is_turn:
            self._note_turn_fields(value, path)
        if is_turn and path:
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

    def _note_turn_fields(self, turn: dict[str, Any], path: KeyPath) -> None:
        for key, child in turn.items():
            if key in _SPEAKER_KEYS or (*path, str(key)) in self._turn_fields:
                continue
            texts: list[str] = []
            collect({key: child}, (), texts)
            if any(text.strip() and not is_identifier(text[:_SAMPLE_CHARACTERS]) for text in texts):
                self._turn_fields[(*path, str(key))] = key in text_keys(tuple(turn))

    def _note(self, path: KeyPath, value: Any) -> FieldValues:
        found = self._found.setdefault(path, FieldValues())
        if not isinstance(value, str):
            found.has_numbers |= not is_null(value)
        elif value.strip():
            found.size += len(value)
            self._size += len(value)
            if len(found.samples) < _SAMPLES:
                found.samples.append(value[:_SAMPLE_CHARACTERS])
        return found

    def text_paths(self) -> list[KeyPath]:
        return [path for path, found in self._found.items() if path and found.is_text(path[-1])]

    def choose(self, place: Place | str) -> FieldChoice:
        text, chats = self._named("text"), self._chats()
        settled = None
        if self._wanted:
            paths = list(dict.fromkeys(self._wanted_path(name, place) for name in self._wanted))
            # A path below another would be read twice.
            paths = [p for p in paths if not any(p[:end] in paths for end in range(1, len(p)))]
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
        known_keys = frozenset(path[0] for path in self._inner if path)
        return FieldChoice(paths, self.unread_beside(paths), known_keys, settled)

    def unread_beside(self, paths: list[KeyPath]) -> list[KeyPath]:
        """List the fields that may hold text, and that `paths` do not read."""
        unread = [
            path
            for path, found in self._found.items()
            if path and found.may_hold_text(path[-1]) and not any(_overlap(path, p) for p in paths)
        ]
        for path, is_read_with_turn in self._turn_fields.items():
            readers = [p for p in paths if is_read_with_turn or len(p) >= len(path)]
            if path not in unread and not any(_overlap(path, p) for p in readers):
                unread.append(path)
        return unread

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

    def _wanted_path(self, name: str, place: Place | str) -> KeyPath:
        path = self._named(name)
        if path is None:
            names = [".".join(known) for known in self._inner if known]
            cause = f"{place}: there is no field {name}. {self._listing()}"
            raise InputError(cause, suggest(name, names[:1000]))
        if path in self._found and self._found[path].has_numbers and not self._has_strings(path):
            raise InputError(f"{place}: the field {name} does not hold text. {self._listing()}")
        return path

    def _only_text(self, place: Place | str) -> KeyPath:
        texts = self.text_paths()
        if len(texts) == 1:
            return texts[0]
        if len(self._found) == 1:
            [(path, found)] = self._found.items()
            is_id = found.is_named_as_an_id(path[-1])
            if not (found.has_numbers or is_id or found.mostly(is_json_chat)):
                return path
        raise self._unclear(place)

    def _unclear(self, place: Place | str) -> InputError:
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

    def _refuse_word_counts(self, words: KeyPath, place: Place | str) -> None:
        found = self._found.get(words)
        has_counts = any(self._named(name) in self._found for name in COUNT_NAMES)
        if has_counts and found and not found.mostly(lambda text: " " in text.strip()):
            raise word_counts_as_text(place, ".".join(words))


def word_counts_as_text(place: Place | str, words: str) -> InputError:
    return InputError(
        f"{place}: this is a table of words and their counts, and as text each word counts once.",
        "Give it as {counts: PATH}, as in --set 'corpus={counts: PATH}'. To ignore the counts, "
        f"set `field: {words}` on this source.",
    )


def _overlap(one: KeyPath, other: KeyPath) -> bool:
    """Tell whether one path lies on or below the other."""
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
