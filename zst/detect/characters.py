"""What the kernels know about each character: its folded form, and its kind."""

import unicodedata
from functools import cache

import numpy as np

from zst.detect import kernels as k
from zst.detect.stored import stored_arrays

_END = 0x32400  # no letter lies beyond; later characters share the last entry
_CHINESE_GRAMMAR = "我是這很她"  # in that list too, but all but absent from Japanese without kana


@cache
def characters() -> np.ndarray:
    return stored_arrays(f"characters-{unicodedata.unidata_version}", lambda: [_build()])[0]


def _build() -> np.ndarray:
    table = np.array([_entry(chr(code)) for code in range(_END)], np.uint32)
    for code in range(_END):
        parts = unicodedata.decomposition(chr(code)).split()
        if len(parts) == 2 and parts[0][0] != "<":
            table[int(parts[0], 16)] |= k.COMPOSES_LEFT
            table[int(parts[1], 16)] |= k.COMPOSES_RIGHT
    table[0x1161:0x1176] |= k.UNTIDY  # the vowels of decomposed hangul
    table[list(b"<%{$&@\\")] |= k.MARKUP_LEFT
    table[list(b"/!#({.")] |= k.MARKUP_RIGHT
    table[:128][table[:128] & (k.LETTER | k.DIGIT) != 0] |= k.MARKUP_RIGHT
    return table


def _entry(character: str) -> int:
    category = unicodedata.category(character)
    if category in ("Cc", "Cs") or category[0] == "Z":
        return ord(" ")
    flags = k.UNTIDY * (not unicodedata.is_normalized("NFC", character))
    if category[0] != "L" and category != "Nd":
        # A vowel sign is part of its word, but alone it makes no text.
        return ord(character) | flags
    plain = unicodedata.normalize("NFKC", character)
    plain = plain if len(plain) == 1 else character
    folded = plain.lower()[0]
    flags |= k.DIGIT if category == "Nd" else k.LETTER | k.UPPER * plain.isupper() | k.LOWER * plain.islower()
    return (
        ord(folded if len(folded.encode()) <= len(character.encode()) else character) | flags | _script(plain)
    )


def _script(letter: str) -> int:
    name = unicodedata.name(letter, "")
    if name.startswith("CJK"):
        # The first level of JIS X 0208 holds the kanji that are in daily use.
        daily = b"\xb0" <= letter.encode("euc_jp", "ignore") < b"\xd0"
        return k.KANJI if daily and letter not in _CHINESE_GRAMMAR else k.HANZI
    return k.KANA if name.startswith(("HIRAGANA", "KATAKANA")) else k.HANGUL * name.startswith("HANGUL")
