"""The byte-to-Unicode mapping: one printable character for each byte, as GPT-2 chose them."""

import codecs
import re

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_stand_ins = iter(range(0x100, 0x200))

ALPHABET = "".join(chr(byte if byte in _PRINTABLE else next(_stand_ins)) for byte in range(256))
_BYTE_OF = {ord(character): byte for byte, character in enumerate(ALPHABET)}

FALLBACK_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def to_unicode(data: bytes) -> str:
    """
    >>> to_unicode(" é".encode())
    'ĠÃ©'
    """
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def to_bytes(token: str) -> bytes:
    """Invert `to_unicode`."""
    return codecs.charmap_encode(token, "strict", _BYTE_OF)[0]


def is_misread(text: str) -> bool:
    """Tell whether the ByteLevel decoder would read this plain text as other bytes."""
    return not text.isascii() and all(ord(character) in _BYTE_OF for character in text)


def readable(data: bytes) -> tuple[str, bool]:
    """Decode bytes for display, and tell whether they hold part of a character.

    >>> readable(" ف".encode()[:2])
    (' <0xD9>', True)
    """
    try:
        return data.decode(), False
    except UnicodeError:
        text = data.decode(errors="surrogateescape")
        return _STRAY_BYTE.sub(lambda m: FALLBACK_TOKENS[ord(m[0]) & 0xFF], text), True
