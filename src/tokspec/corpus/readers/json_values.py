"""Steps that read JSON's strings, numbers and literals from a line that ends in LF.

Each takes the index at which a value starts, and returns the index after it, or DOUBT if it is
not plainly valid.
"""

import numpy as np

from tokspec.kernels import step
from tokspec.kernels.pieces import Array
from tokspec.kernels.steps import bytes_between, load_word, lowest_bit, store_word

DOUBT = 0

# For each byte after a backslash, the byte that it stands for, or 0.
ESCAPES = np.zeros(256, np.uint8)
ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')

_SPACE, _TAB, _RETURN, _QUOTE, _BACKSLASH, _U = b' \t\r"\\u'
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _A, _E, _F = b"-+.09aef"
_LOWERCASE = 0x20
_TRUE, _FALSE, _NULL = (int.from_bytes(word, "little") for word in (b"true", b"false", b"null"))
_LONGEST_NUMBER = 100  # Python refuses an integer of thousands of digits.
_HIGH_HALF, _LOW_HALF, _AFTER_HALVES = 0xD800, 0xDC00, 0xE000  # Of surrogate pairs.


@step
def after_space(data: Array, index: int) -> int:
    while data[index] == _SPACE or data[index] == _TAB or data[index] == _RETURN:
        index += 1
    return index


@step
def after_scalar(data: Array, index: int) -> int:
    word = load_word(data, index)
    if word & 0xFFFFFFFF == _TRUE or word & 0xFFFFFFFF == _NULL:
        return index + 4
    if word & 0xFFFFFFFFFF == _FALSE:
        return index + 5
    end = index + (data[index] == _MINUS)
    end = end + 1 if data[end] == _ZERO else _after_digits(data, end)
    if end != DOUBT and data[end] == _POINT:
        end = _after_digits(data, end + 1)
    if end != DOUBT and data[end] | _LOWERCASE == _E:
        has_sign = data[end + 1] == _MINUS or data[end + 1] == _PLUS
        end = _after_digits(data, end + 1 + has_sign)
    return end if end - index <= _LONGEST_NUMBER else DOUBT


@step
def _after_digits(data: Array, index: int) -> int:
    end = index
    while _ZERO <= data[end] <= _NINE:
        end += 1
    return end if end > index else DOUBT


@step
def read_string(
    escapes: Array, data: Array, index: int, out: Array, position: int
) -> tuple[int, int]:
    """Decode a string to `out[position:]`, and also return the position after it.

    64 bytes are copied at a time, of which those before the next backslash or quote are kept.
    """
    index += 1
    while True:
        for offset in range(0, 64, 8):
            store_word(out, position + offset, load_word(data, index + offset))
        stops = bytes_between(data, index, _BACKSLASH, _BACKSLASH)
        stops |= bytes_between(data, index, _QUOTE, _QUOTE) | bytes_between(data, index, 0, 31)
        if not stops:
            index, position = index + 64, position + 64
            continue
        index, position = index + lowest_bit(stops), position + lowest_bit(stops)
        if data[index] != _BACKSLASH:
            return (index + 1 if data[index] == _QUOTE else DOUBT), position
        if escapes[data[index + 1]]:
            out[position] = escapes[data[index + 1]]
            index, position = index + 2, position + 1
            continue
        while True:
            index, code = _read_code_point(data, index)
            if index == DOUBT:
                return DOUBT, position
            position = _write_utf8(code, out, position)
            if data[index] != _BACKSLASH or data[index + 1] != _U:
                break


@step
def _read_code_point(data: Array, index: int) -> tuple[int, int]:
    r"""Read `\u00e9`, or the two halves of a surrogate pair."""
    code = _code_unit(data, index)
    if not _HIGH_HALF <= code < _AFTER_HALVES:
        return (index + 6 if code >= 0 else DOUBT), code
    low = _code_unit(data, index + 6)
    if code >= _LOW_HALF or not _LOW_HALF <= low < _AFTER_HALVES:
        return DOUBT, code
    return index + 12, 0x10000 + ((code - _HIGH_HALF) << 10) + low - _LOW_HALF


@step
def _code_unit(data: Array, index: int) -> int:
    r"""Parse the number in `\uXXXX`, or return -1."""
    code, is_valid = 0, (data[index] == _BACKSLASH) & (data[index + 1] == _U)
    for offset in range(2, 6):
        digit = data[index + offset]
        letter = digit | _LOWERCASE
        is_valid &= (digit >= _ZERO) & (digit <= _NINE) | (letter >= _A) & (letter <= _F)
        code = 16 * code + (digit & 15) + 9 * (digit >= 0x40)
    return code if is_valid else -1


@step
def _write_utf8(code: int, out: Array, position: int) -> int:
    if code < 0x80:
        out[position] = code
        return position + 1
    width = 2 + (code >= 0x800) + (code >= 0x10000)
    for offset in range(width - 1, 0, -1):
        out[position + offset] = 0x80 | code & 0x3F
        code >>= 6
    out[position] = 0xFF00 >> width | code
    return position + width
