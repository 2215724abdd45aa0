"""Tokenised sentences in, their best translations out, each with its features."""

from bisect import bisect_left
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from zst.native import Kernel
from zst.smt.index import Text, hashes_of, places_of, starts_of
from zst.smt.lm.automaton import automaton_of
from zst.smt.lm.ngrams import UNKNOWN
from zst.smt.phrase import table as t
from zst.smt.phrase.lattice import Options, lattice_for
from zst.smt.phrase.system import System
from zst.smt.phrase.tokens import key_of

_search = Kernel("zst.smt.kernels.search", "search")
BEAM = 100
LONGEST_SOURCE = 120  # words
_OPTIONS = 20  # for each source phrase
_LEAST_STEM = 4
# The share of a word that its stem must be. A word in ASCII may well be of use as it is, so it needs more.
_STEM_SHARES = {False: 0.4, True: 0.7}


class Found(NamedTuple):
    """Paths, in the order of their sentences, and roughly best first."""

    owners: np.ndarray  # each path's sentence
    text: Text  # of target words; -1 - n is a copy of the batch's source word n
    features: np.ndarray  # [path, FEATURES]


class Decoder:
    def __init__(self, system: System) -> None:
        self.system = system
        self._automaton = automaton_of(system.language_models)
        self._numbers = {word: number for number, word in enumerate(system.source_words)}
        self._sorted = sorted(self._numbers)

    def decode(self, sentences: Sequence[Sequence[str]], paths: int = 1, beam: int = BEAM) -> Found:
        """No sentence may be empty."""
        tokens: dict[str, int] = {}
        source = Text.of(sentences, tokens)
        numeric = np.array([token.strip()[0].isdigit() for token in tokens])[source.words]
        source = source._replace(words=np.array(list(map(self._number_of, tokens)), np.int32)[source.words])
        table, options = self._options(source, numeric)
        lattice = lattice_for(
            int(source.lengths.max()), max(beam, paths // 4 + 1), options.distortion_limit, paths
        )
        steps, sizes = (
            np.empty((paths * len(source.words), 4), np.int32),
            np.zeros((len(sentences), paths), np.int64),
        )
        _search(options, self._automaton, source.starts, lattice, steps, sizes)
        return self._describe(
            table, source, np.nonzero(sizes)[0], starts_of(sizes[sizes > 0]), steps[: sizes.sum()]
        )

    def _number_of(self, token: str) -> int:
        """An unknown word is read as a known one that differs from it only in its ending. A name is not."""
        key = key_of(token)
        if key in self._numbers or token[0].isupper() or any(map(str.isdigit, key)):
            return self._numbers.get(key, -1)
        place = bisect_left(self._sorted, key)
        near = self._sorted[max(place - 20, 0) : place + 20]
        shared, _, word = max(
            (len(commonprefix([key, word])), -abs(len(word) - len(key)), word) for word in near
        )
        return (
            self._numbers[word]
            if shared >= max(_LEAST_STEM, _STEM_SHARES[key.isascii()] * max(len(key), len(word)))
            else -1
        )

    def _options(self, source: Text, numeric: np.ndarray) -> tuple[t.Table, Options]:
        system, weights = self.system, self.system.weights.astype(np.float32)
        ends = np.arange(len(source.words))[:, None] + np.arange(1, t.LONGEST + 1)
        inside = ends <= source.starts[1:][source.owners(), None]
        phrases, uses = np.unique(
            hashes_of(source.words, np.nonzero(inside)[0], ends[inside]), return_inverse=True
        )
        firsts, lasts = (
            2 + np.searchsorted(system.table.sources[2:], phrases, side) for side in ("left", "right")
        )
        table = system.table.take(np.r_[:2, places_of(firsts, lasts - firsts)])
        table = table._replace(
            features=table.features.astype(np.float32), turns=table.turns.astype(np.float32)
        )
        languages = weights[t.LANGUAGE :][: len(table.tokens)]
        scores = table.features @ weights[: t.OWN_FEATURES]
        estimates = scores + (self._language_scores(table, np.arange(len(scores) + 1), False) @ languages)
        order = np.lexsort((-estimates, np.r_[-2, -1, np.repeat(np.arange(len(phrases)), lasts - firsts)]))
        table, firsts, spans = (
            table.take(order),
            2 + starts_of(lasts - firsts),
            np.zeros((*ends.shape, 2), np.int32),
        )
        spans[inside] = np.stack([firsts[:-1], np.minimum(firsts[1:], firsts[:-1] + _OPTIONS)], 1)[uses]
        lacking = spans[:, 0, 0] == spans[:, 0, 1]
        spans[lacking, 0] = np.where(numeric[lacking, None], t.PASS_NUMBER, t.PASS_WORD) + [0, 1]
        openings = np.array([self._automaton.start(stream) for stream in range(len(languages))])
        return table, Options(
            spans, scores[order], estimates[order].astype(np.float32),
            table.turns * weights[t.TURN : t.LANGUAGE], table.starts, table.lengths, table.tokens,
            languages, openings, float(weights[t.DISTORTION]), system.distortion_limit,
        )  # fmt: skip

    def _language_scores(self, table: t.Table, cuts: np.ndarray, whole: bool) -> np.ndarray:
        """[run, stream], for the runs of entries between `cuts`."""
        lengths = table.lengths.astype(np.int64)
        places, starts = places_of(table.starts, lengths), starts_of(lengths)[cuts]
        streams = enumerate(table.tokens)
        return np.stack([self._automaton.score(Text(own[places], starts), n, whole) for n, own in streams], 1)

    def _describe(
        self, table: t.Table, source: Text, owners: np.ndarray, cuts: np.ndarray, steps: np.ndarray
    ) -> Found:
        entries, starts, ends, turns = steps.T
        used, each, paths = (
            table.take(entries),
            np.arange(len(steps)),
            np.repeat(np.arange(len(owners)), np.diff(cuts)),
        )
        follows = np.r_[False, paths[1:] == paths[:-1]]
        features = np.zeros((len(owners), t.FEATURES))
        features[:, : t.OWN_FEATURES] = np.add.reduceat(used.features, cuts[:-1])
        features[:, t.DISTORTION] = np.bincount(paths, np.abs(starts - np.roll(ends, 1) * follows))
        for first, logs in (
            (0, used.turns[each, turns]),
            (t.TURNS, used.turns[each - 1, t.TURNS + turns] * follows),
        ):
            sums = np.bincount(paths * t.TURNS + turns, logs, len(owners) * t.TURNS)
            features[:, t.TURN + first :][:, : t.TURNS] = sums.reshape(-1, t.TURNS)
        features[:, t.LANGUAGE :][:, : len(table.tokens)] = self._language_scores(used, cuts, True)
        lengths = used.lengths.astype(np.int64)
        words = table.tokens[0, places_of(used.starts, lengths)]
        words = np.where(
            words == UNKNOWN, -1 - np.repeat(source.starts[owners[paths]] + starts, lengths), words
        )
        return Found(owners, Text(words, starts_of(lengths)[cuts]), features)
