"""EM for the models without fertility, both ways at once."""

import numpy as np

from zst.native import Kernel
from zst.smt.align.bitext import Bitext, Links
from zst.smt.align.parameters import DIAGONAL, HMM, IBM2, Positions
from zst.smt.align.stems import Stems
from zst.smt.index import places_of, starts_of

_expect = Kernel("zst.smt.align.kernels.lexical", "expect")
FLOOR = 1e-12
_NULL = 0.15
_TENSION = 4.0  # of the diagonal model
_THRESHOLD = 0.2  # for a link that the ways agree on
_FAR = 20  # longer jumps share their counts


class LexicalModel:
    """With `agreeing`, the ways share their counts, and a rare word leans on the others of its stem."""

    def __init__(self, bitext: Bitext, agreeing: bool = False) -> None:
        self.bitext, self._stems = bitext, Stems(bitext) if agreeing else None
        sizes = [max(len(words), 1) for words in bitext.words]
        self.lexicon = np.empty((bitext.grid.nulls + max(sizes), 2), np.float32)  # [pair, way]
        self.lexicon[:] = 1 / sizes[1], 1 / sizes[0]
        source, target = (np.full(len(side.words), -1, np.int32) for side in bitext.grid.sides)
        self.links: Links = target, source
        self.likelihoods = np.zeros(2)  # by way, before the last M-step
        self.counts = np.zeros(self.lexicon.shape)

    def train(self, kind: int, iterations: int) -> None:
        """`kind` takes over the lexicon."""
        self.kind, self.positions = kind, self._first_positions(kind)
        for _ in range(iterations):
            counts = self.expect()
            for way in range(2):
                self.lexicon[:, way] = normalise_lexicon(self.bitext, way, self.counts[:, way], self._stems)
                if kind == IBM2:
                    self.positions.table[way] = normalise_matrices(
                        self.bitext, way, counts[way], over_given=True
                    )
                elif kind == HMM:
                    self.positions.table[way] = normalise_jumps(counts[way])

    def expect(self) -> np.ndarray:
        """Renew the counts, the links and the likelihoods. Returns the counts of the positions."""
        counts, size = np.zeros(self.positions.table.shape), self.bitext.longest + 8
        self.counts[:] = self.likelihoods[:] = 0
        _expect(
            self.bitext.grid, self.kind, _THRESHOLD if self._stems else 0.0, self.lexicon, self.counts,
            self.positions, counts, np.empty((4, size * size), np.float32), self.links, self.likelihoods,
        )  # fmt: skip
        return counts

    def _first_positions(self, kind: int) -> Positions:
        starts = np.stack([matrix_layout(self.bitext, way)[0] for way in range(2)])
        if kind == IBM2:
            size = max(matrix_layout(self.bitext, way)[1].prod(1).sum() for way in range(2))
            table = np.stack([normalise_matrices(self.bitext, way, np.ones(size), True) for way in range(2)])
        elif kind == DIAGONAL:
            table = np.tile(np.exp(-_TENSION * np.linspace(0, 1, 256)), (2, 1))
        else:
            jumps = np.arange(-self.bitext.longest - 1, self.bitext.longest + 2)
            table = np.tile(1 / (1 + np.abs(jumps - 1)) ** 1.5, (2, 1))
        return Positions(table.astype(np.float32), starts, _NULL)


def normalise_lexicon(bitext: Bitext, way: int, counts: np.ndarray, stems: Stems | None = None) -> np.ndarray:
    """t(generated | given) for each pair, and then for NULL."""
    real, null = np.split(np.ascontiguousarray(counts), [bitext.grid.nulls])
    totals = np.bincount(bitext.members[way], real, len(bitext.words[way]))
    shares = stems.smooth(way, real, totals) if stems else real / (totals + FLOOR)[bitext.members[way]]
    return np.maximum(np.concatenate([shares, null / (null.sum() + FLOOR)]), FLOOR)


def normalise_jumps(counts: np.ndarray) -> np.ndarray:
    """Far jumps are too few to count one by one, so they share a curve that falls with the distance."""
    jumps = np.arange(len(counts)) - len(counts) // 2
    counts = counts + 10 / (2 + np.abs(jumps - 1)) ** 2  # so that a few sentences rule no jump out
    for far in (jumps > _FAR, jumps < -_FAR):
        counts[far] = counts[far].sum() / jumps[far] ** 2 / max((1.0 / jumps[far] ** 2).sum(), FLOOR)
    return counts / counts.sum()


def matrix_layout(bitext: Bitext, way: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each sentence's matrix starts, and the distinct shapes: generated words, 1 + given words."""
    sides = bitext.grid.sides
    keys, owners = np.unique(sides[1 - way].lengths << 32 | sides[way].lengths + 1, return_inverse=True)
    shapes = np.stack([keys >> 32, keys & 0xFFFFFFFF], 1)
    return starts_of(shapes.prod(1))[owners], shapes


def matrix_entries(bitext: Bitext, way: int) -> tuple[np.ndarray, ...]:
    """For each entry: its matrix's start, rows and columns, and its own row and column."""
    shapes = matrix_layout(bitext, way)[1]
    sizes = shapes.prod(1)
    rows, columns = np.repeat(shapes, sizes, 0).T
    return (
        np.repeat(starts_of(sizes)[:-1], sizes),
        rows,
        columns,
        *np.divmod(places_of(0 * sizes, sizes), columns),
    )


def normalise_matrices(bitext: Bitext, way: int, counts: np.ndarray, over_given: bool) -> np.ndarray:
    """Model 2's a(i | j, l, m) sums to one over the given places i, and Model 3's d(j | i, l, m) over j."""
    starts, _, _, rows, columns = matrix_entries(bitext, way)
    groups, table = starts + (rows if over_given else columns), counts + FLOOR
    table[: len(groups)] /= np.bincount(groups, table[: len(groups)])[groups]
    return table
