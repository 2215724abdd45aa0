"""Kernels over a text's characters: its words, its length, its fingerprint, its likeness to another."""

import numpy as np

from zst.detect import kernels as k
from zst.detect.kernels import utf8
from zst.lines import Spans
from zst.native.compiler import inlined, kernel

Array = np.ndarray
_UNSPACED = k.KANA | k.KANJI | k.HANZI
_UNSPACED_WORD = 3  # characters that stand for a word, in a script without spaces
_MIX = np.uint64(0x9E3779B97F4A7C15)


@kernel
def cut_words(texts: Spans, characters: Array, starts: Array, ends: Array, bounds: Array) -> None:
    """The stretches between spaces that hold a letter. Text i has those from bounds[i] to bounds[i + 1]."""
    count = bounds[0] = 0
    for i in range(len(texts.starts)):
        at = start = texts.starts[i]
        letters, unspaced = 0, False
        while at <= texts.ends[i]:
            entry, after = utf8.read(texts.data, at, characters) if at < texts.ends[i] else (32, at + 1)
            space, letter = entry & k.CODE == 32, entry & k.LETTER != 0
            changes = (entry & _UNSPACED != 0) != unspaced or (unspaced and letters == _UNSPACED_WORD)
            if space or (letter and letters > 0 and changes):
                starts[count], ends[count] = start, at
                count, start, letters = count + (letters > 0), after if space else at, 0
            if letter:
                letters, unspaced = letters + 1, entry & _UNSPACED != 0
            at = after
        bounds[i + 1] = count


@kernel
def measure(texts: Spans, characters: Array, lengths: Array, widths: Array) -> None:
    """Each text's characters, and the same with a Han character as three, and kana and hangul as two."""
    for i in range(len(lengths)):
        at, length, extra = texts.starts[i], 0, 0
        while at < texts.ends[i]:
            entry, at = utf8.read(texts.data, at, characters)
            length += 1
            extra += 2 * (entry & (k.KANJI | k.HANZI) != 0) + (entry & (k.KANA | k.HANGUL) != 0)
        lengths[i], widths[i] = length, length + extra


@kernel
def fingerprint(texts: Spans, characters: Array, loose: int, hashes: Array) -> None:
    """Mix each text into its hash: byte for byte, or if `loose` its folded letters and digits alone."""
    for i in range(len(hashes)):
        at, mixed = texts.starts[i], hashes[i]
        while at < texts.ends[i]:
            if loose:
                entry, at = utf8.read(texts.data, at, characters)
                mixed = _mix(mixed, entry & k.CODE) if entry & (k.LETTER | k.DIGIT) else mixed
            else:
                mixed, at = _mix(mixed, texts.data[at]), at + 1
        hashes[i] = _mix(mixed, k.SEPARATOR)


@kernel
def likeness(sources: Spans, targets: Spans, characters: Array, counts: Array, shares: Array) -> None:
    """Dice's coefficient of the two texts' trigrams of folded letters; -1 if neither has a letter.

    `counts` is a hash table of zeros, whose size is a power of two.
    """
    for i in range(len(shares)):
        source = sources.data[sources.starts[i] : sources.ends[i]]
        in_source = _trigrams(source, characters, counts, 1)[0]
        in_target, shared = _trigrams(
            targets.data[targets.starts[i] : targets.ends[i]], characters, counts, -1
        )
        _trigrams(source, characters, counts, 0)
        shares[i] = 2 * shared / (in_source + in_target) if in_source + in_target else -1


@kernel
def _trigrams(data: Array, characters: Array, counts: Array, change: int) -> tuple[int, int]:
    """Add the text's trigrams to `counts` (1), take them out (-1) or clear them (0).

    Returns their number, and how many of them were there.
    """
    at = total = found = trigram = 0
    while at < len(data):
        entry, at = utf8.read(data, at, characters)
        if entry & k.LETTER:
            trigram = (trigram << 18 | entry & k.CODE) & (1 << 54) - 1
            slot = np.uint64(trigram) * _MIX >> np.uint64(36) & np.uint64(len(counts) - 1)
            total, found = total + 1, found + (counts[slot] > 0)
            counts[slot] = max(counts[slot] + change, 0) if change else 0
    return total, found


@inlined
def _mix(mixed: np.uint64, value: int) -> np.uint64:
    mixed = (mixed ^ np.uint64(value + 1)) * _MIX
    return mixed ^ mixed >> np.uint64(29)
