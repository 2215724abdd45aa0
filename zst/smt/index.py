"""Dense numbers for words, pairs and phrases, in the order of their first sight."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from zst.native import Kernel

_look_up = Kernel("zst.smt.kernels.hashing", "look_up")
_hash_runs = Kernel("zst.smt.kernels.hashing", "hash_runs")
_CHUNK = 1 << 18


class Index:
    """Numbers for int64 keys."""

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self.table, self._size = np.zeros((2, 2), np.int64), np.zeros(1, np.int64)
        if keys is not None:
            self._reserve(len(keys))
            self.add(keys)

    def __len__(self) -> int:
        return int(self._size[0])

    def add(self, keys: np.ndarray) -> np.ndarray:
        numbers = np.empty(len(keys), np.int32)
        for start in range(0, len(keys), _CHUNK):
            part = np.ascontiguousarray(keys[start : start + _CHUNK], np.int64)
            self._reserve(len(self) + len(part))
            _look_up(self.table, self._size, part, True, numbers[start : start + _CHUNK])
        return numbers

    def find(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a key that was never added."""
        numbers = np.empty(len(keys), np.int32)
        _look_up(self.table, self._size, np.ascontiguousarray(keys, np.int64), False, numbers)
        return numbers

    def keys(self) -> np.ndarray:
        keys = np.empty(len(self) + 1, np.int64)
        keys[self.table[:, 1]] = self.table[:, 0]
        return keys[1:]

    def _reserve(self, count: int) -> None:
        if 3 * count > 2 * len(self.table):
            keys, self._size[0] = self.keys(), 0
            self.table = np.zeros((1 << (3 * count // 2).bit_length(), 2), np.int64)
            self.add(keys)


class Text(NamedTuple):
    """Sentence n is `words[starts[n]:starts[n + 1]]`."""

    words: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Iterable[Hashable]], numbers: dict) -> "Text":
        """A new word is added to `numbers`."""
        lists = [[numbers.setdefault(word, len(numbers)) for word in sentence] for sentence in sentences]
        return cls(np.fromiter(chain.from_iterable(lists), np.int32), starts_of([len(own) for own in lists]))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def owners(self) -> np.ndarray:
        """Each word's sentence."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def places_of(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges from each start, one after another."""
    return np.repeat(starts - starts_of(lengths)[:-1], lengths) + np.arange(lengths.sum())


def hashes_of(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts), np.int64)
    _hash_runs(values, starts.astype(np.int64), ends.astype(np.int64), hashes)
    return hashes
