"""Tell a field of text from one of ids, URLs or labels, by its name and its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tokspec.corpus.records.paths import ID_KEY

_FEW_SAMPLES = 8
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
      | (?=.*[a-z]{2})[\w.-]*(/[\w.-]+){2,}  # A path.
    """,
    re.VERBOSE | re.DOTALL,
)
_JSON_CHAT = re.compile(r"""\s*\[\s*\{.*["'](role|from)["']\s*:""", re.DOTALL)


def is_json_chat(text: str) -> bool:
    """Tell whether a value is a chat that was saved as a JSON string."""
    return bool(_JSON_CHAT.match(text))


def is_identifier(text: str) -> bool:
    """Tell whether a value is a number, a date, a URL, a path, a hash or such markup."""
    return bool(_IDENTIFIER.fullmatch(text.strip())) or is_json_chat(text)


@dataclass
class FieldValues:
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
        repeats = len(self.samples) >= max(_FEW_SAMPLES, 4 * len(set(self.samples)))
        is_label = repeats or _LABEL_KEY.fullmatch(key.casefold())
        return not (is_label and all(map(_LABEL.fullmatch, self.samples)))
