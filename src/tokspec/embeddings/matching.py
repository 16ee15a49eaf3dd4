"""Match the tokens of two vocabularies by their bytes, however each writes them.

`Ġthe`, `▁the`, `the</w>` and WordPiece's `the` all stand for b" the", and `##ing` for b"ing".
"""

from functools import cached_property

from tokspec import bytelevel
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function
from tokspec.pipeline.spacing import is_unspaced
from tokspec.spec.schema.tokens import ROLES

# A role that a tokenizer lacks may be played by another.
STAND_INS = {"bos_token": "cls_token", "eos_token": "sep_token"}
STAND_INS |= {other: role for role, other in STAND_INS.items()}


def role_id(bundle: Bundle, role: str) -> int | None:
    text = bundle.roles.get(role) or bundle.roles.get(STAND_INS.get(role, ""))
    return bundle.added_ids[text] if text else None


def match_by_bytes(old: Bundle, new: Bundle, renamed: dict[str, str]) -> dict[int, int]:
    """Map each old id to the new id of the same token, which may have been `renamed`."""
    old_ids, new_ids = _ids_by_bytes(old), _ids_by_bytes(new)
    pairs = [
        (old.ids[was], new.ids[now])
        for was, now in renamed.items()
        if was in old.ids and now in new.ids and now not in old.ids
    ]
    pairs += [(old.added_ids[t], new.added_ids[t]) for t in old.added_ids if t in new.added_ids]
    if _is_written_alike(old, new):
        id_of = {token: number for number, token in enumerate(new.vocabulary.tokens)}
        pairs += [(i, id_of[t]) for i, t in enumerate(old.vocabulary.tokens) if t in id_of]
    pairs += [(number, new_ids[data]) for data, number in old_ids.items() if data in new_ids]
    for role in ROLES:
        was, now = role_id(old, role), role_id(new, role)
        if was is not None and now is not None:
            pairs.append((was, now))
    matched: dict[int, int] = {}
    taken = set()
    for was, now in pairs:
        if was not in matched and now not in taken:
            matched[was] = now
            taken.add(now)
    return dict(sorted(matched.items()))


def _is_written_alike(old: Bundle, new: Bundle) -> bool:
    def notation(bundle: Bundle) -> tuple[object, ...]:
        spacing, model = bundle.spacing, bundle.model
        return spacing.byte_level, spacing.marker, spacing.drops_spaces, model.prefix, model.suffix

    return notation(old) == notation(new)


def _ids_by_bytes(bundle: Bundle) -> dict[bytes, int]:
    """Map bytes to ids. Of `A` and `<0x41>`, prefer the token that encoding gives."""
    tokens, model = bundle.vocabulary.tokens, bundle.model

    def is_second_choice(number: int) -> bool:
        token = tokens[number]
        return model.is_fallback(token) or bool(model.prefix and token.startswith(model.prefix))

    ordered = sorted(range(bundle.size), key=is_second_choice)
    return {bytes_in_text(bundle, number): number for number in reversed(ordered)}


def bytes_in_text(bundle: Bundle, number: int) -> bytes:
    """Return a token's bytes, with the space before it if it stands for the start of a word."""
    token, model, spacing = bundle.vocabulary.tokens[number], bundle.model, bundle.spacing
    if token in bundle.added_ids:
        return token.encode()
    data = bundle.bytes_of_token(token)
    if not spacing.drops_spaces or spacing.adds_prefix or model.is_fallback(token):
        return data
    if model.prefix:
        starts_word = not token.startswith(model.prefix)
    else:
        starts_word = token.endswith(model.suffix) if model.suffix else model.type == "WordLevel"
    first = data.decode(errors="ignore")[:1]
    return b" " + data if starts_word and first.isalnum() and not is_unspaced(first) else data


class TokenSplitter:
    """Splits the tokens of a new vocabulary into those of the old one."""

    def __init__(self, old: Bundle, new: Bundle) -> None:
        self.old, self.new = old, new
        self.is_written_alike = _is_written_alike(old, new)
        self.words, self.tokenize = words_function(old.backend), old.backend.model.tokenize

    def of(self, number: int) -> list[int]:
        """Split a new token into old ids, without the unknown token, which says nothing."""
        old, token = self.old, self.new.vocabulary.tokens[number]
        if token in self.new.added_ids:
            pieces = old.encode(token).ids
        elif self.is_written_alike and not self.new.model.is_fallback(token):
            # BPE puts its affixes on by itself. WordPiece reads `##ing` as the rest of a word.
            word = old.model.strip_affixes(token) if old.model.type == "BPE" else token
            pieces = self._known([word]) or self._of_bytes(bytes_in_text(self.new, number))
        else:
            pieces = self._of_bytes(bytes_in_text(self.new, number))
        return [piece for piece in pieces if piece != old.unknown_id]

    def _of_bytes(self, data: bytes) -> list[int]:
        old, marker = self.old, self.old.spacing.marker
        if old.spacing.byte_level and not old.spacing.drops_spaces:
            return self._known([bytelevel.to_unicode(data)])
        try:
            text = data.decode()
        except UnicodeDecodeError:  # Part of a character.
            return [self._byte_ids[byte] for byte in data if byte in self._byte_ids]
        body = text.lstrip(" ")
        first, *rest = self.words(body) or [""]
        spaces = len(text) - len(body)
        if marker:
            first = marker * spaces + first.removeprefix(marker)
        elif old.model.type == "WordPiece" and not spaces and first[:1].isalnum():
            return self._known([old.model.prefix + first, *rest]) or self._known([first])
        return self._known([first, *rest])

    def _known(self, words: list[str]) -> list[int]:
        ids = (piece.id for word in words if word for piece in self.tokenize(word))
        return [number for number in ids if number != self.old.unknown_id]

    @cached_property
    def _byte_ids(self) -> dict[int, int]:
        ids = self.old.model.ids
        return {byte: ids[t] for byte, t in enumerate(bytelevel.FALLBACK_TOKENS) if t in ids}
