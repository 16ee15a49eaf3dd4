"""Read the documents in a stream of records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from tokspec.corpus.faults import Faults, Place
from tokspec.corpus.readings import Reading
from tokspec.corpus.records.paths import collect, is_null, plain
from tokspec.corpus.records.survey import MOST_RECORDS, FieldChoice, Survey
from tokspec.errors import InputError

Numbered = tuple[int, Any]  # A record's number, and its value.

_MOST_KEYS = 1000  # More are data, such as ids, and not the names of fields.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def survey_head(
    records: Iterable[Numbered], wanted: Sequence[str]
) -> tuple[Survey, list[Numbered]]:
    """Survey as many records as are needed to choose their text fields."""
    survey, head = Survey(wanted), []
    for number, record in records:
        head.append((number, record))
        if isinstance(record, dict):
            survey.add(record)
        if survey.has_enough or len(head) >= MOST_RECORDS:
            break
    return survey, head


def documents_of(
    records: Iterable[Numbered],
    wanted: Sequence[str],
    reading: Reading,
    where: Place,
    choice: FieldChoice | None = None,
) -> Iterator[bytes]:
    """Yield the records' texts.

    Unless a `choice` is made already, the first records that have fields make it.
    """
    if choice:
        return Selection(choice, reading, where).documents(records)
    return chain.from_iterable(_choosing(iter(records), wanted, reading, where))


def _choosing(
    records: Iterator[Numbered], wanted: Sequence[str], reading: Reading, where: Place
) -> Iterator[Iterable[bytes]]:
    """Yield the text of each record up to the first that has fields, and then all the rest."""
    for number, record in records:
        if isinstance(record, dict):
            survey, head = survey_head(chain([(number, record)], records), wanted)
            choice = survey.choose(where.at(number))
            yield Selection(choice, reading, where).documents(chain(head, records))
        elif not isinstance(record, str):
            yield _irregular(record, None, reading.faults, where.at(number))
        elif wanted:
            cause = f"{where.at(number)}: this record is a plain string, with no field {wanted[0]}."
            raise InputError(cause, "Remove `field:` from this source.")
        else:
            yield [_encoded(record, reading.faults, where, number)]


class Selection:
    """Reads the chosen fields of records, and watches for others."""

    def __init__(self, choice: FieldChoice, reading: Reading, where: Place) -> None:
        self._choice, self._reading, self._where = choice, reading, where
        reading.add_fields(*choice.names())
        settled = choice.settled_keys
        # A record with only these keys at its top needs no closer look.
        self.known_keys = set(choice.known_keys if settled is None else settled)

    def documents(self, records: Iterable[Numbered]) -> Iterator[bytes]:
        choice, reading, where = self._choice, self._reading, self._where
        paths, known = choice.paths, self.known_keys
        # Most sources have one path, which passes through no list and leads to one string.
        top, *below = paths[0] if len(paths) == 1 and paths[0] else [None]
        for number, record in records:
            if not isinstance(record, dict):
                yield from _irregular(record, choice, reading.faults, where.at(number))
                continue
            value = record.get(top)
            if (len(record) > 1 or value is None) and not known.issuperset(record):
                if choice.settled_keys is None:
                    _name_later_fields(record, choice, known, reading)
                else:
                    refuse_later_text(record, choice, where.at(number))
            if below:
                for key in below:
                    value = value.get(key) if type(value) is dict else None
            if type(value) is str:
                try:
                    yield value.encode()
                except UnicodeError:
                    yield _encoded(value, reading.faults, where, number)
                continue
            texts: list[str] = []
            for path in paths:
                collect(record, path, texts)
            if not texts:
                yield from _irregular(record, choice, reading.faults, where.at(number))
            for text in texts:
                yield _encoded(text, reading.faults, where, number)


def _irregular(
    record: Any, choice: FieldChoice | None, faults: Faults, place: Place
) -> Iterator[bytes]:
    """Read a record that is a bare string or list. Tell a null field from a missing one."""
    record = plain(record)
    if isinstance(record, dict) and choice:
        values = [record[path[0]] if path else None for path in choice.paths if _has(record, path)]
        if not any(is_null(value) or not isinstance(value, int | float) for value in values):
            names = ", ".join(choice.names()[0])
            faults.broken_row(place, f"this record has no text in its field {names}")
    elif isinstance(record, str):
        yield _encoded(record, faults, place, place.number)
    elif not is_null(record):
        faults.broken_row(place, "this record has no fields")


def _has(record: dict[str, Any], path: tuple[str, ...]) -> bool:
    return not path or path[0] in record


def _encoded(text: str, faults: Faults, where: Place, number: int) -> bytes:
    """Encode a text. Half of a surrogate pair is damage, as a stray byte is."""
    try:
        return text.encode()
    except UnicodeError:
        place = where.at(number)
        what = "this text has half of a surrogate pair, which is not valid Unicode"
        if faults.policy != "replace":
            faults.broken_row(place, what)
            return b""
        text, amount = _LONE_SURROGATE.subn("\ufffd", text)
        faults.stray_bytes(place, what, amount)
        return text.encode()


def _name_later_fields(
    record: dict[str, Any], choice: FieldChoice, known: set[Any], reading: Reading
) -> None:
    """Report as unread the fields that the first records lacked, and add them to `known`."""
    if len(known) < _MOST_KEYS:
        survey = Survey()
        survey.add({key: value for key, value in record.items() if key not in known})
        reading.add_fields([], list(map(".".join, survey.unread_beside(choice.paths))))
        known.update(record)


def refuse_later_text(record: dict[str, Any], choice: FieldChoice, place: Place) -> None:
    """Refuse text in a field that the first records lacked: the wrong field may be chosen."""
    settled = choice.settled_keys or ()
    others = {key: value for key, value in record.items() if key not in settled}
    if all(value is None or isinstance(value, int | float) for value in others.values()):
        return
    survey = Survey()
    survey.add(others)
    if late := survey.text_paths():
        name, [chosen] = ".".join(late[0]), choice.names()[0]
        raise InputError(
            f"{place}: this record has text in the field {name}, but the first ones have it only "
            f"in {chosen}.",
            f"Add `field: {name}` or `field: {chosen}` to this source, or list both.",
        )
