"""Language models in the form that the kernels walk: a node for each n-gram, and a state is a node."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zst.native import Kernel
from zst.smt.index import Index, Text
from zst.smt.lm.ngrams import END, START, Grams

_score_runs = Kernel("zst.smt.kernels.ngrams", "score_runs")
LOG, WEIGHT = range(2)
SUFFIX, NEXT = range(2)


class Automaton(NamedTuple):
    table: np.ndarray  # from prefix << 32 | word to the node
    figures: np.ndarray  # [node]: LOG, WEIGHT
    links: (
        np.ndarray
    )  # [node]: its longest SUFFIX that is a node, and the shortest state NEXT that predicts alike
    roots: np.ndarray  # of each model: the empty history

    def start(self, model: int = 0) -> int:
        return int(self.links[self.roots[model] + 1 + START, NEXT])

    def score(self, text: Text, model: int = 0, whole: bool = True) -> np.ndarray:
        """log10 probabilities of `whole` sentences, or else of phrases without a history."""
        scores = np.empty(len(text.starts) - 1)
        state, end = (self.start(model), END) if whole else (self.roots[model], -1)
        _score_runs(self, text.words, text.starts, state, end, scores)
        return scores


def automaton_of(models: Sequence[Sequence[Grams]]) -> Automaton:
    """Each model is its orders, which must hold no n-gram twice."""
    keys, figures, roots, spans, size = [], [], [], [], 0
    for orders in models:
        roots.append(size)
        keys.append(np.array([-1 - size]))
        figures.append(np.zeros((1, 2), np.float32))
        below, size = size, size + 1
        for grams in orders:
            keys.append((below + grams.prefixes.astype(np.int64)) << 32 | grams.words)
            figures.append(np.stack([grams.logs, grams.weights * (grams is not orders[-1])], 1))
            below, size = size, size + len(grams.words)
            spans.append((below, size, roots[-1] if grams is orders[0] else None))
    every, values = np.concatenate(keys), np.concatenate(figures)
    index, links = Index(every), np.repeat(np.arange(size, dtype=np.int32)[:, None], 2, 1)
    matters = values[:, WEIGHT] != 0
    matters[every[every >= 0] >> 32] = True
    for first, last, root in spans:
        suffixes = links[first:last, SUFFIX]
        suffixes[:] = -1 if root is None else root
        shorter = every[first:last] >> 32
        while len(lost := np.flatnonzero(suffixes < 0)):  # a pruned model may lack the next shorter n-gram
            shorter[lost] = links[shorter[lost], SUFFIX]
            suffixes[lost] = index.find(shorter[lost] << 32 | every[first + lost] & 0xFFFFFFFF)
        np.copyto(links[first:last, NEXT], links[suffixes, NEXT], where=~matters[first:last])
    return Automaton(index.table, values, links, np.array(roots))
