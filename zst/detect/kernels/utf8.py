"""Characters out of valid UTF-8, and into it."""

import numpy as np

from zst.native.compiler import inlined


@inlined
def read(data: np.ndarray, at: int, characters: np.ndarray) -> tuple[int, int]:
    """The table's entry for the character at `at`, and where the next one starts."""
    first = _byte(data, at)
    if first < 0x80:
        return np.int64(characters[first]), at + 1
    if first < 0xE0:
        return np.int64(characters[(first & 31) << 6 | _byte(data, at + 1) & 63]), at + 2
    code = (first & 15) << 12 | (_byte(data, at + 1) & 63) << 6 | _byte(data, at + 2) & 63
    if first < 0xF0:
        return np.int64(characters[code]), at + 3
    return np.int64(characters[min(code << 6 | _byte(data, at + 3) & 63, len(characters) - 1)]), at + 4


@inlined
def write(code: int, text: np.ndarray, at: int) -> int:
    """Put a character at `at`, and return where the next one goes."""
    if code < 0x80:
        text[np.uint64(at)] = code
        return at + 1
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    text[np.uint64(at)] = 0xF00 >> size | code >> 6 * (size - 1)
    for n in range(1, size):
        text[np.uint64(at + n)] = 0x80 | code >> 6 * (size - 1 - n) & 63
    return at + size


@inlined
def _byte(data: np.ndarray, at: int) -> int:
    return np.int64(data[np.uint64(at)])  # an unsigned index needs no test for a negative one
