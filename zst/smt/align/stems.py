"""Smoothing of the lexicon by stems, for the many words that a small corpus has only once or twice."""

import numpy as np

from zst.smt.align.bitext import Bitext
from zst.smt.index import Index

_LETTERS = 4
_WEIGHT = 200  # a stem's translations count as so many sightings of each of its words
_ALIKE = 4  # sightings that are granted to two stems of one spelling
_RARITY = 1  # sightings that a stem loses to translations that it was never seen with


def stem_of(word: str) -> str:
    return word.lower()[:_LETTERS] if word[-1].isalpha() or not word.isascii() else word


class Stems:
    def __init__(self, bitext: Bitext) -> None:
        self._bitext = bitext
        numbers: dict[str, int] = {}
        stems = [
            np.array([numbers.setdefault(stem_of(w), len(numbers)) for w in own], int) for own in bitext.words
        ]
        index = Index()
        self._pairs = index.add(stems[0][bitext.members[0]] << 32 | stems[1][bitext.members[1]]).astype(int)
        keys = index.keys()
        self._members = keys >> 32, keys & 0xFFFFFFFF
        self._granted = _ALIKE * (self._members[0] == self._members[1])
        self._shares = []  # by side, for each pair: its word's share of the stem's occurrences
        for side, own, members in zip(bitext.grid.sides, stems, bitext.members, strict=True):
            counts = np.bincount(side.words)
            self._shares.append((counts / np.bincount(own, counts)[own])[members].astype(np.float32))

    def smooth(self, way: int, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """(c(e, f) + W t(stem of f | stem of e) p(f | its stem)) / (c(e) + W)"""
        pooled, given = np.bincount(self._pairs, counts) + self._granted, self._members[way]
        pooled = pooled * (_WEIGHT / (np.bincount(given, pooled) + _RARITY))[given]
        return (counts + pooled[self._pairs] * self._shares[1 - way]) / (totals + _WEIGHT)[
            self._bitext.members[way]
        ]
