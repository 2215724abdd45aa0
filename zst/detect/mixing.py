"""Text that changes language midway."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zst.detect.characters import characters
from zst.detect.detector import Detector
from zst.detect.markup import blanked
from zst.detect.verdicts import Verdict, roles_of
from zst.languages import Direction
from zst.lines import Spans
from zst.native import Kernel

_cut_words = Kernel("zst.detect.kernels.letters", "cut_words")
_segment = Kernel("zst.detect.kernels.choice", "segment")

_WORD_CAP = 6.0  # the most log-probability that one word can hold against a language
_EXPECTED_COST = 14.0  # of a stretch in the source language, the target language or English
_OTHER_COST = 30.0
_BYTES_AT_ONCE = 1 << 15


class Stretch(NamedTuple):
    start: int  # in characters
    end: int
    language: str


def find_mixing(
    detector: Detector, texts: Spans, directions: Sequence[Direction], ids: np.ndarray, columns: np.ndarray
) -> dict[int, list[Stretch]]:
    """The stretches of each text that has several. `columns` holds the language of each text as a whole."""
    groups = np.cumsum(texts.ends - texts.starts + 1) // _BYTES_AT_ONCE
    mixed = {}
    for rows in np.split(np.arange(len(ids)), np.flatnonzero(np.diff(groups)) + 1):
        raw = texts.take(rows).raw()
        plain = Spans.of_bytes(map(blanked, raw))
        words, bounds = _words(plain)
        cases, case_ids = np.unique(ids[rows] * detector.width + columns[rows], return_inverse=True)
        costs = np.array(
            [
                _costs(detector, directions[case // detector.width], case % detector.width)
                for case in cases.tolist()
            ]
        )
        labels = _label_words(detector, words, bounds, costs, case_ids)
        changes = np.flatnonzero(labels[1:] != labels[:-1]) + 1
        changes = changes[~np.isin(changes, bounds)]
        owners = np.searchsorted(bounds, changes) - 1
        for n in np.unique(owners).tolist():
            cuts = [bounds[n], *changes[owners == n], bounds[n + 1]]
            mixed[int(rows[n])] = [
                Stretch(
                    len(raw[n][: words.starts[first] - plain.starts[n]].decode()),
                    len(raw[n][: words.ends[last - 1] - plain.starts[n]].decode()),
                    detector.labels[labels[first]],
                )
                for first, last in zip(cuts, cuts[1:], strict=False)
            ]
    return mixed


def _words(texts: Spans) -> tuple[Spans, np.ndarray]:
    starts, ends = np.empty((2, len(texts.data) + 1), np.int64)
    bounds = np.empty(len(texts.starts) + 1, np.int64)
    _cut_words(texts, characters(), starts, ends, bounds)
    return Spans(texts.data, starts[: bounds[-1]], ends[: bounds[-1]]), bounds


def _costs(detector: Detector, direction: Direction, own: int) -> np.ndarray:
    costs = np.where(roles_of(detector, direction) == Verdict.TO_OTHERS, _OTHER_COST, _EXPECTED_COST)
    costs[detector.columns("en")] = _EXPECTED_COST
    costs[len(detector.labels) :] = np.inf
    costs[detector.columns(detector.codes[own])], costs[own] = 0, 0
    return costs.astype(np.float32)


def _label_words(
    detector: Detector, words: Spans, bounds: np.ndarray, costs: np.ndarray, cost_ids: np.ndarray
) -> np.ndarray:
    """For each word, the first column with its language's label."""
    values = np.empty((len(words.starts), detector.width), np.float32)
    for stretch, found in detector.scores(words, inside=True):
        values[stretch] = found.values
    paths, opened = np.empty(detector.width, np.float32), np.empty(detector.width, np.int32)
    entries, columns = np.empty((2, len(values)), np.int64)
    _segment(values, bounds, costs, cost_ids, _WORD_CAP, paths, opened, entries, columns)
    return np.array([detector.labels.index(label) for label in detector.labels])[columns]
