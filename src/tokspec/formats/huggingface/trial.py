"""Try a tokenizer in transformers, and compare the tokens with those of its tokenizer.json.

Loading a large vocabulary there takes seconds, and what a class does to a pipeline does not depend
on it. So the class gets a reduced one. If it then does more than take that vocabulary as it is,
it is given the real files.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tokspec.formats.huggingface import child, extra_files
from tokspec.formats.huggingface.auto_tokenizer import (
    Observed,
    Unloadable,
    observe,
    tokens_of,
)
from tokspec.formats.huggingface.portable import TOKEN_LISTS, content_of
from tokspec.formats.probes import numbered_series
from tokspec.formats.tekken import TEKKEN_FILE
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.reduced import FIRST_IDS, reduced

_TOKENIZER, _CONFIG, _ADDED = "tokenizer.json", "tokenizer_config.json", "added_tokens.json"
_ROLES = "special_tokens_map.json"
_SERIES_HEAD = 300  # A class may list these by itself, as T5's does its sentinels.
# A class may prefer one of these to tokenizer.json.
_VOCABULARIES = (*extra_files.TEXT_VOCABULARIES, *extra_files.BINARY_VOCABULARIES, TEKKEN_FILE)


class Outcome(NamedTuple):
    """A text's tokens, which stand for ids so that two vocabularies can be compared."""

    text: str
    in_file: list[str]
    in_class: list[str]
    decoded_in_file: str
    decoded_in_class: str | None  # From the ids that tokenizer.json gives.

    @property
    def departs(self) -> bool:
        return self.in_class != self.in_file


class Trial(NamedTuple):
    """The tokenizer.json that AutoTokenizer was given, which may be reduced, and what it did."""

    bundle: Bundle
    auto: Observed
    outcomes: list[Outcome]

    @classmethod
    def of(
        cls, bundle: Bundle, texts: Iterable[str], beside: Mapping[str, bytes] | None = None
    ) -> "Trial":
        """Try a tokenizer's folder, or else the files that it would be saved as.

        `beside` has more files for the second case. Raises `Unloadable`.
        """
        texts, beside = list(texts), dict(beside or {})
        child.start()
        if trial := _on_reduced(bundle, texts, beside):
            return trial
        return cls.on(whole_files(bundle, beside), bundle, texts)

    @classmethod
    def on(cls, source: Path | Mapping[str, bytes], bundle: Bundle, texts: list[str]) -> "Trial":
        """Try this very folder, or these files, which hold the bundle."""
        rows = [_ids_of(bundle, text) for text in texts]
        auto = child.ask(observe, source, texts, rows)
        in_file = (tokens_of(bundle.backend, text) for text in texts)
        meant = bundle.backend.decode_batch(rows, skip_special_tokens=False)
        columns = texts, in_file, auto.tokens, meant, auto.decoded
        return cls(bundle, auto, list(map(Outcome, *columns)))

    @property
    def departures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.departs]


def _ids_of(bundle: Bundle, text: str) -> list[int]:
    with suppress(Exception):  # Its tokens will show the error.
        return bundle.encode(text).ids
    return []


def _on_reduced(bundle: Bundle, texts: list[str], beside: dict[str, bytes]) -> Trial | None:
    if not (found := reduced_files(bundle, texts, beside, _middle_of_long_series(bundle, texts))):
        return None
    small, files = found
    with suppress(Unloadable):
        _, auto, _ = trial = Trial.on(files, small, texts)
        has_same_ids = auto.ids == small.ids
        if has_same_ids and auto.is_fast and not auto.has_own_entry_points:
            return trial
    return None


def _middle_of_long_series(bundle: Bundle, texts: list[str]) -> dict[str, int]:
    """Choose the added tokens that a trial can do without, and give each with its id.

    transformers loads added tokens in quadratic time: 10 s for a speech model's 50,000.
    """
    middle = (t for each in numbered_series(bundle.added_tokens) for t in each[_SERIES_HEAD:-1])
    framing, text = dict(bundle.template_ids), "\0".join(texts)
    return {
        token.content: token.id
        for token in middle
        if token.id >= FIRST_IDS and token.content not in framing and token.content not in text
    }


def whole_files(bundle: Bundle, beside: dict[str, bytes]) -> Path | dict[str, bytes]:
    return bundle.source.folder.absolute() if bundle.source else bundle.files() | beside


def reduced_files(
    bundle: Bundle, texts: Iterable[str], beside: dict[str, bytes], left_out: Mapping[str, int] = {}
) -> tuple[Bundle, dict[str, bytes]] | None:
    """Reduce a tokenizer, and write its folder's files around that, unless they do not allow it."""
    if source := bundle.source:
        settings = {_CONFIG: source.config, **source.files}
        others = extra_files.read_files(source.folder, _VOCABULARIES)
    else:
        settings = {_CONFIG: bundle.config, _ROLES: bundle.special_tokens_map}
        settings[_TOKENIZER], others = {}, bundle.extra_files | beside
    # transformers acts on that setting only if the vocabulary is large.
    if _TOKENIZER not in settings or settings[_CONFIG].get("fix_mistral_regex"):
        return None
    small, new_ids = reduced(bundle, texts, left_out)
    try:
        settings = _renumbered(settings, new_ids, left_out)
    except (KeyError, TypeError):  # A file lists an id that the tokenizer lacks, or no token.
        return None
    # Saving may change a score's last bit, which decides Unigram's ties.
    written = small.tokenizer_json if source else json.loads(small.files()[_TOKENIZER])
    settings[_TOKENIZER] = written | settings.get(_TOKENIZER, {})
    return small, others | {name: json.dumps(each).encode() for name, each in settings.items()}


def _renumbered(
    settings: dict[str, Json], new_ids: dict[int, int], left_out: Mapping[str, int]
) -> dict[str, Json]:
    """Change the ids of the added tokens in each file that lists them, and drop those left out."""

    def stays(token: str | Json, number: int) -> bool:
        # An entry with a wrong id stays, so that the trial still shows that fault.
        return left_out.get(content_of(token)) != number

    result = {name: dict(each) for name, each in settings.items() if each}
    if listed := result.get(_TOKENIZER, {}).get("added_tokens"):
        tokens = [t | {"id": new_ids[t["id"]]} for t in listed if stays(t, t["id"])]
        result[_TOKENIZER]["added_tokens"] = tokens
    if decoder := result.get(_CONFIG, {}).get("added_tokens_decoder"):
        by_id = {new_ids[int(n)]: token for n, token in decoder.items() if stays(token, int(n))}
        result[_CONFIG]["added_tokens_decoder"] = by_id
    if _ADDED in result:
        result[_ADDED] = {text: new_ids[n] for text, n in result[_ADDED].items() if stays(text, n)}
    for config, key in product((result.get(_CONFIG, {}), result.get(_ROLES, {})), TOKEN_LISTS):
        if isinstance(config.get(key), list):
            config[key] = [token for token in config[key] if content_of(token) not in left_out]
    return result
