"""EM for IBM Models 3, 4 and 5, one way at a time."""

import numpy as np

from zst.native import Kernel
from zst.smt.align.bitext import Bitext
from zst.smt.align.lexical import matrix_layout, normalise_jumps, normalise_lexicon, normalise_matrices
from zst.smt.align.parameters import IBM3, MAX_FERTILITY, Fertile

_expect = Kernel("zst.smt.align.kernels.fertile", "expect")
_score = Kernel("zst.smt.align.kernels.fertile", "score")
_FERTILITY_PRIOR = 16.0  # sightings of the mean word that each word is granted
_DISTORTION_PRIOR = 0.5


class FertileModel:
    """It starts as Model 3, from another model's links and its counts of pairs."""

    def __init__(
        self, bitext: Bitext, way: int, links: np.ndarray, pair_counts: np.ndarray, seed: int = 1
    ) -> None:
        self.bitext, self.way, self.links, self.kind = bitext, way, links.copy(), 0
        self._starts, shapes = matrix_layout(bitext, way)
        self._sizes = (
            int(shapes.prod(1).sum()),
            2 * (2 * bitext.longest + 3),
        )  # of the two kinds of distortion
        self._space = np.zeros((5, bitext.longest + 1), np.int32)
        self._generator = np.random.default_rng(seed)
        self.likelihoods = np.zeros(len(self._starts))
        fertility = np.ones((len(bitext.words[way]), MAX_FERTILITY + 1))
        self.parameters = Fertile(np.ones(len(pair_counts)), fertility, np.ones(2), np.ones(1))
        self._maximise(IBM3, self.expect(IBM3)._replace(lexicon=pair_counts))

    def train(self, kind: int, iterations: int) -> None:
        """The first iteration takes its expectations from the model before."""
        for _ in range(iterations):
            self._maximise(kind, self.expect(kind))

    def expect(self, kind: int) -> Fertile:
        """Renew the links, and count for a model of `kind`."""
        counts = Fertile._make(
            [*map(np.zeros_like, self.parameters[:3]), np.zeros(self._sizes[kind != IBM3])]
        )
        order = self._generator.permutation(self.bitext.longest)
        _expect(
            self.bitext.grid, self.way, self.kind, kind, self._logs(), counts, self._starts, order,
            self._space, self.links, self.likelihoods,
        )  # fmt: skip
        return counts

    def score(self, links: np.ndarray) -> np.ndarray:
        """Each sentence's log P(generated words, links | given words)."""
        scores = np.empty(len(self._starts))
        _score(
            self.bitext.grid,
            self.way,
            self.kind,
            self._logs(),
            self.parameters,
            self._starts,
            self._space,
            links,
            scores,
        )
        return scores

    def _logs(self) -> Fertile:
        logs = Fertile(*map(np.log, self.parameters))
        return logs._replace(
            distortion=np.concatenate([logs.distortion, self.parameters.distortion.cumsum()])
        )

    def _maximise(self, kind: int, counts: Fertile) -> None:
        usual = counts.fertility.sum(0) + 0.01
        fertility = counts.fertility + _FERTILITY_PRIOR * usual / usual.sum()
        if kind == IBM3:
            distortion = normalise_matrices(
                self.bitext, self.way, counts.distortion + _DISTORTION_PRIOR, False
            )
        else:
            distortion = np.concatenate([normalise_jumps(half) for half in np.split(counts.distortion, 2)])
        self.kind, self.parameters = (
            kind,
            Fertile(
                normalise_lexicon(self.bitext, self.way, counts.lexicon),
                fertility / fertility.sum(1, keepdims=True),
                (counts.null + 1) / (counts.null + 1).sum(),
                distortion,
            ),
        )
