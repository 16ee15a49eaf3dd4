"""A tokenizer under study: the real one, and what its tokens stand for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import tokenizers
from numpy.typing import NDArray

from tokspec import bytelevel
from tokspec.errors import InputError
from tokspec.formats.folder import read_record
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import FLAGS, steps_in
from tokspec.pipeline.spacing import Spacing

Tokenizers: TypeAlias = "TokenizerLike | Sequence[TokenizerLike]"

_FALLBACK_BYTES = {token: bytes([byte]) for byte, token in enumerate(bytelevel.FALLBACK_TOKENS)}
_NEVER_TYPED = "\0\U0010ffff" * 4


class Word(NamedTuple):
    spelling: str  # As the model gets it.
    is_added: bool  # An added token, which the model never gets.
    follows_space: bool


class Subject:
    def __init__(self, loaded: Bundle, name: str | None = None) -> None:
        self.name = name or loaded.name
        self.bundle = loaded
        self.backend = loaded.backend
        self.model = loaded.tokenizer_json["model"]
        self.kind = type(self.backend.model).__name__
        self.prefix = self.model.get("continuing_subword_prefix") or ""
        self.suffix = self.model.get("end_of_word_suffix") or ""
        self.spacing = Spacing.of(self.backend)
        self.unknown_id = loaded.unknown_id
        self.special_ids = set(loaded.special_ids.values()) - {self.unknown_id}
        self._added = {number: text for text, number in loaded.added_ids.items()}
        self._counts = _merge_counts(loaded)

    @cached_property
    def size(self) -> int:
        return self.bundle.size

    @cached_property
    def decodes_as_spelled(self) -> bool:
        """Whether the decoder only joins the bytes that the tokens stand for."""
        decoders = [step["type"] for step in steps_in(self.bundle.tokenizer_json["decoder"])]
        is_rewritten = self.prefix or self.suffix or self.model.get("byte_fallback")
        is_plain = self.spacing.byte_level and not (is_rewritten or self.backend.normalizer)
        is_misread = any(map(bytelevel.is_misread, self._added.values()))
        return decoders == ["ByteLevel"] and is_plain and not is_misread

    def bytes_of_word(self, word: str) -> bytes:
        """What a pre-tokenizer's word, or a part of one, stands for."""
        if self.spacing.byte_level:
            with suppress(UnicodeError):
                return bytelevel.to_bytes(word)
        return (word.replace(self.spacing.marker, " ") if self.spacing.marker else word).encode()

    def is_fallback(self, token: str) -> bool:
        return token in _FALLBACK_BYTES and bool(self.model.get("byte_fallback"))

    def bytes_of_token(self, token: str) -> bytes:
        """What a token of the model stands for, less its affixes."""
        if self.is_fallback(token):
            return _FALLBACK_BYTES[token]
        token = token.removeprefix(self.prefix) or token
        return self.bytes_of_word(token.removesuffix(self.suffix) or token)

    def bytes_of_id(self, number: int) -> bytes:
        if number in self._added:
            return self._added[number].encode()
        return self.bytes_of_token(self.backend.id_to_token(number) or "")

    def is_partial(self, number: int) -> bool:
        return bytelevel.readable(self.all_bytes[number])[1]

    @cached_property
    def all_bytes(self) -> list[bytes]:
        return [self.bytes_of_id(number) for number in range(self.size)]

    @cached_property
    def byte_lengths(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.all_bytes), np.int64)

    @cached_property
    def rules(self) -> dict[tuple[str, ...], int]:
        """Each merge's place in the learned order, from 1."""
        pairs = map(tuple, self.model.get("merges") or ())
        return {pair: number for number, pair in enumerate(pairs, 1)}

    def count_of(self, rule: int) -> float | None:
        """How often a rule's pair stood in the training data, if the folder records it."""
        # Merges that were given or inherited have no count of their own.
        return (self._counts[rule - 1] or None) if self._counts else None

    def encode(self, text: str, pair: str | None = None) -> tokenizers.Encoding:
        with self._refusing():
            return self.backend.encode(text, pair)

    def encode_plain(self, texts: list[str], with_offsets: bool) -> list[tokenizers.Encoding]:
        """Without the post-processor's tokens. Other threads run meanwhile."""
        encode = self.backend.encode_batch if with_offsets else self.backend.encode_batch_fast
        with self._refusing():
            return encode(texts, add_special_tokens=False)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The library raises nothing more specific.
            raise InputError(
                f"{self.name} cannot encode this text: {error}.",
                "`tokspec check` lists its faults.",
            ) from error

    def normalized(self, text: str) -> str:
        """The text after the normalizer, which passes over added tokens."""
        return "".join(self._normalizing.encode(text).tokens)

    def words(self, text: str) -> list[Word]:
        encoding = self._cutting.encode(text)
        found = zip(encoding.tokens, encoding.ids, encoding.offsets, strict=True)
        return [Word(word, bool(n), text[at - 1 : at].isspace()) for word, n, (at, _) in found]

    @cached_property
    def _normalizing(self) -> tokenizers.Tokenizer:
        return self._without_model(None)

    @cached_property
    def _cutting(self) -> tokenizers.Tokenizer:
        return self._without_model(self.backend.pre_tokenizer)

    def _without_model(self, pre_tokenizer: Any) -> tokenizers.Tokenizer:
        # A Unigram model that knows nothing returns each word whole, as its unknown token's text.
        echo = tokenizers.Tokenizer(tokenizers.models.Unigram([(_NEVER_TYPED, 0.0)], 0, False))
        echo.normalizer, echo.pre_tokenizer = self.backend.normalizer, pre_tokenizer
        echo.add_tokens(
            [
                tokenizers.AddedToken(token.content, **{key: getattr(token, key) for key in FLAGS})
                for token in self.backend.get_added_tokens_decoder().values()
            ]
        )
        return echo


def _merge_counts(loaded: Bundle) -> list[float | None]:
    counts = read_record(loaded.folder).get("merge_counts") if loaded.folder else None
    merges = loaded.tokenizer_json["model"].get("merges") or ()
    return counts if isinstance(counts, list) and len(counts) == len(merges) else []


def load_subjects(arguments: Iterable[Tokenizers]) -> list[Subject]:
    given = listed(arguments)
    loaded = [load_tokenizer(tokenizer) for tokenizer in given]
    places = [str(getattr(tokenizer, "path", tokenizer)) for tokenizer in given]
    names = distinct_names([one.name for one in loaded], places)
    return [Subject(one, name) for one, name in zip(loaded, names, strict=True)]


def listed(arguments: Iterable[Any]) -> list[Any]:
    """The arguments, with each list among them opened."""
    return [item for x in arguments for item in (x if isinstance(x, list | tuple) else [x])]


def distinct_names(names: list[str], places: list[str]) -> list[str]:
    """The short names, but those that repeat get as much of their path as tells them apart.

    >>> distinct_names(["bpe", "bpe", "gpt2"], ["runs/a/bpe", "runs/b/bpe/", "gpt2"])
    ['a/bpe', 'b/bpe', 'gpt2']
    """
    paths = [PurePath(place).parts for place in places]
    distinct = list(names)
    for depth in range(1, 1 + max(map(len, paths), default=0)):
        amounts = Counter(distinct)
        for i in (i for i, name in enumerate(distinct) if amounts[name] > 1):
            distinct[i] = PurePath(*paths[i][-depth:]).as_posix()
    # The same one twice is a fair thing to ask for.
    turns = (distinct[:i].count(name) for i, name in enumerate(distinct))
    return [f"{name} ({n + 1})" if n else name for name, n in zip(distinct, turns, strict=True)]
