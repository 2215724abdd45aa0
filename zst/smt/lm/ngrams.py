"""A back-off model's n-grams, and their estimation from text."""

from typing import NamedTuple

import numpy as np

from zst.smt.index import Index, Text

UNKNOWN, START, END = range(3)
MARKS = ("<unk>", "<s>", "</s>")
_NEVER = -99.0
_USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
# The talk's 0.95, 0.04, 0.008 and 0.002, as the share that each order keeps of what the higher ones leave.
_TOP_SHARE, _LOWER_SHARE = 0.95, 0.8


class Grams(NamedTuple):
    """The n-grams of one order. Those of order 1 are the words, by their numbers."""

    prefixes: np.ndarray  # places among the n-grams of the order below
    words: np.ndarray
    logs: np.ndarray  # log10 P(word | prefix)
    weights: np.ndarray  # log10 of the back-off weight, as a prefix itself


def estimate(text: Text, words: int, order: int, smoothing: str = "kneser-ney") -> list[Grams]:
    """P(w | h) = (c(hw) - D) / c(h) + (what the discounts D free) P(w | h without its first word).

    The lowest order rests on a uniform distribution over all `words` but the start mark.
    """
    counted = _count(text, words, order)
    orders: list[Grams] = []
    lower = np.full(1, 1 / (words - 1))
    for n, (prefixes, lasts, suffixes, counts, opening) in enumerate(counted, 1):
        if smoothing == "kneser-ney":
            if n < order:  # how many different words come before it
                counts = np.where(opening, counts, np.bincount(counted[n][2], minlength=len(counts)))
            discounts = _discounts(counts)[np.minimum(counts, 3)]
        else:  # the start of a sentence fills any longer history, so an n-gram there stands for those too
            left = np.where(
                opening | (n == order), (1 - _TOP_SHARE) * (1 - _LOWER_SHARE) ** (order - n), 1 - _LOWER_SHARE
            )
            discounts = counts * left
        totals = np.bincount(prefixes, counts, len(lower))
        freed = np.where(totals, np.bincount(prefixes, discounts, len(lower)) / np.maximum(totals, 1), 1)
        lower = (counts - discounts) / np.maximum(totals, 1)[prefixes] + freed[prefixes] * lower[suffixes]
        if orders:
            orders[-1].weights[:] = np.log10(freed)
        orders.append(
            Grams(prefixes, lasts, np.log10(lower).astype(np.float32), np.zeros(len(lasts), np.float32))
        )
    orders[0].logs[START] = _NEVER
    return orders


def _count(text: Text, words: int, order: int) -> list[tuple[np.ndarray, ...]]:
    """By order: each n-gram's prefix, last word, suffix, count, and whether it opens with the start mark."""
    sentences = np.arange(len(text.starts) - 1)
    stream = np.full(len(text.words) + 2 * len(sentences), END, np.int64)
    stream[text.starts[:-1] + 2 * sentences] = START
    stream[np.arange(len(text.words)) + 2 * text.owners() + 1] = text.words
    none, opening = np.zeros(words, np.int32), np.arange(words) == START
    counted: list[tuple[np.ndarray, ...]] = [
        (
            none,
            np.arange(words, dtype=np.int32),
            none,
            np.bincount(stream[stream != START], minlength=words),
            none > 0,
        )
    ]
    ending = stream  # the n-gram that ends at each place, or -1
    for _ in range(1, order):
        places = np.flatnonzero((ending[:-1] >= 0) & (stream[1:] != START)) + 1
        index = Index()
        found = index.add(ending[places - 1] << 32 | stream[places])
        keys, suffixes = index.keys(), np.empty(len(index), np.int32)
        suffixes[found] = ending[places]
        prefixes, ending = (keys >> 32).astype(np.int32), np.full(len(stream), -1)
        ending[places], opening = found, opening[prefixes]
        counted.append((prefixes, keys.astype(np.int32), suffixes, np.bincount(found), opening))
    return counted


def _discounts(counts: np.ndarray) -> np.ndarray:
    """Chen and Goodman's, for counts of 0, 1, 2 and more. Too little text for them gets usual ones."""
    sizes, k = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    if not sizes[:3].all():
        return _USUAL_DISCOUNTS
    found = k - (k + 1) * sizes[0] / (sizes[0] + 2 * sizes[1]) * sizes[1:] / sizes[:3]
    return np.r_[0, found] if (found > 0).all() else _USUAL_DISCOUNTS
