"""Sentence pairs, with a number for every two words that meet in one.

An alignment has two ways. In way 0 the source is given and generates the target; in way 1 it is the reverse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zst.native import Kernel
from zst.smt.index import Index, Text, starts_of

MAX_WORDS = 1000  # a side
_pair_keys = Kernel("zst.smt.align.kernels.lexical", "pair_keys")
_CELLS_AT_ONCE = 1 << 20


class Grid(NamedTuple):
    """Words i and j of sentence n are the pair `cells[starts[n] + i * target length + j]`."""

    sides: tuple[Text, Text]
    cells: np.ndarray
    starts: np.ndarray
    nulls: int  # the pair of NULL and word w, of either side, is nulls + w


Links = tuple[np.ndarray, np.ndarray]  # by way: for each generated word, the place of its given one, or -1


@dataclass(frozen=True)
class Bitext:
    grid: Grid
    words: tuple[list[str], list[str]]
    pairs: Index  # of source word << 32 | target word
    members: np.ndarray  # [side, pair]: its words

    @classmethod
    def of(cls, sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]]) -> "Bitext":
        numbers: tuple[dict[str, int], dict[str, int]] = {}, {}
        sides = Text.of(sources, numbers[0]), Text.of(targets, numbers[1])
        starts, pairs = starts_of(sides[0].lengths * sides[1].lengths), Index()
        cells = np.empty(starts[-1], np.int32)
        cuts = np.unique(
            [0, *np.searchsorted(starts, np.arange(0, starts[-1], _CELLS_AT_ONCE)), len(sources)]
        )
        for first, last in zip(cuts, cuts[1:], strict=False):
            keys = np.empty(starts[last] - starts[first], np.int64)
            _pair_keys(sides, first, last, keys)
            cells[starts[first] : starts[last]] = pairs.add(keys)
        keys = pairs.keys()
        members = np.stack([keys >> 32, keys & 0xFFFFFFFF])
        return cls(
            Grid(sides, cells, starts, len(pairs)), (list(numbers[0]), list(numbers[1])), pairs, members
        )

    @property
    def longest(self) -> int:
        return max(int(side.lengths.max(initial=1)) for side in self.grid.sides)

    def given_words(self, way: int, links: np.ndarray) -> np.ndarray:
        """For each generated word, where in the given side's words its link points, or -1."""
        given, made = self.grid.sides[way], self.grid.sides[1 - way]
        return np.where(links < 0, -1, np.repeat(given.starts[:-1], made.lengths) + links)
