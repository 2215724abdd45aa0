"""From sentence pairs to links, by a chain of models that each feed the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zst.native import Kernel
from zst.smt.align.bitext import Bitext, Links
from zst.smt.align.fertile import FertileModel
from zst.smt.align.lexical import LexicalModel
from zst.smt.align.parameters import DIAGONAL, HMM, IBM1, IBM2, IBM3, IBM4, IBM5

_symmetrize = Kernel("zst.smt.align.kernels.symmetrize", "symmetrize")
# Each model's chain, with the iterations of each step.
_CHAINS = {
    "agree": {IBM1: 2, DIAGONAL: 1, HMM: 4},
    "agree-ibm3": {IBM1: 2, DIAGONAL: 1, HMM: 4, IBM3: 1},  # the word model's
    "fast": {IBM1: 1, DIAGONAL: 3},
    "ibm1": {IBM1: 5},
    "ibm2": {IBM1: 5, IBM2: 5},
    "hmm": {IBM1: 5, HMM: 5},
    "ibm3": {IBM1: 5, IBM2: 1, HMM: 5, IBM3: 2},
    "ibm4": {IBM1: 5, IBM2: 1, HMM: 5, IBM3: 1, IBM4: 3},
    "ibm5": {IBM1: 5, IBM2: 1, HMM: 5, IBM3: 1, IBM4: 2, IBM5: 2},
}
# Bit b is set if a cell is taken whose ways are b: 1 for forward, 2 for reverse, 3 for both.
_TAKEN = {
    "grow-diag-final-and": 0b1000,
    "intersection": 0b1000,
    "union": 0b1110,
    "forward": 0b1010,
    "reverse": 0b1100,
}


class Alignments(NamedTuple):
    """Sentence n's links are `links[starts[n]:starts[n + 1]]`: sorted rows of source and target place."""

    links: np.ndarray
    starts: np.ndarray

    def texts(self) -> list[str]:
        names = [f"{i}-{j}" for i, j in zip(*self.links.T.tolist(), strict=True)]
        return [
            " ".join(names[a:b]) for a, b in zip(self.starts.tolist(), self.starts[1:].tolist(), strict=False)
        ]


@dataclass(frozen=True)
class Aligned:
    lexical: LexicalModel
    fertile: list[FertileModel]  # by way; none below Model 3

    @property
    def links(self) -> Links:
        return (self.fertile[0].links, self.fertile[1].links) if self.fertile else self.lexical.links

    def symmetrized(self, method: str = "grow-diag-final-and") -> Alignments:
        bitext = self.lexical.bitext
        out, starts = np.empty((sum(map(len, self.links)), 2), np.int32), np.empty_like(bitext.grid.starts)
        space = np.empty((bitext.longest + 1) ** 2, np.uint8)
        _symmetrize(bitext.grid, self.links, _TAKEN[method], method.startswith("grow"), space, out, starts)
        return Alignments(out[: starts[-1]], starts)


def align(bitext: Bitext, model: str = "agree", iterations: int | None = None, seed: int = 1) -> Aligned:
    """`iterations` holds for every step of the chain."""
    steps = {kind: iterations or usual for kind, usual in _CHAINS[model].items()}
    lexical = LexicalModel(bitext, agreeing=DIAGONAL in steps)
    for kind in (IBM1, IBM2, DIAGONAL, HMM):
        if kind in steps:
            lexical.train(kind, steps.pop(kind))
    lexical.expect()
    fertile = [
        FertileModel(bitext, way, lexical.links[way], lexical.counts[:, way], seed) for way in (0, 1) if steps
    ]
    for own in fertile:
        for kind, count in steps.items():
            own.train(kind, count)
        own.expect(own.kind)
    return Aligned(lexical, fertile)
