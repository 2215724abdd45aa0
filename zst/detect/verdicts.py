"""Whether texts are in the language that their rows ask for."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zst.detect import kernels as k
from zst.detect.detector import Detector
from zst.languages import Direction
from zst.lines import Spans
from zst.native import Kernel

_best_with_prior = Kernel("zst.detect.kernels.choice", "best_with_prior")


class Verdict(IntEnum):
    ON_TARGET = 0
    TO_SOURCE = 1
    TO_OTHERS = 2
    EMPTY = 3
    UNDECIDED = 4

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


class Prior(NamedTuple):
    """What is added to log-probabilities, for a text of `_USUAL_BYTES`."""

    target: float
    rivals: float  # the source language and English, which most off-target text is in


OUTPUT_PRIOR = Prior(10.0, 8.0)
_USUAL_BYTES = 40
# The scores of longer text are surer than they should be, so the prior grows with bytes ** power.
_GROWTH, _MOST_GROWTH = 0.25, 1.2
_KANJI_ALLOWANCE = 0.9  # a byte; the model has seen little Japanese without kana


class Finding(NamedTuple):
    verdicts: np.ndarray  # ON_TARGET, TO_SOURCE, TO_OTHERS, or EMPTY where there is no letter
    columns: np.ndarray  # the detector's column that won
    unaided: np.ndarray  # how far the prior had to carry it, in log-probability


def judge(
    detector: Detector,
    texts: Spans,
    directions: Sequence[Direction],
    ids: np.ndarray,
    prior: Prior = OUTPUT_PRIOR,
) -> Finding:
    """Text i should be in the target language of `directions[ids[i]]`."""
    if not len(ids):
        return Finding(ids, ids, ids)
    roles = np.stack([roles_of(detector, direction) for direction in directions])
    priors = np.array([prior.target, prior.rivals, 0], np.float32)[roles]
    english = detector.columns("en")
    priors[:, english] = np.maximum(priors[:, english], prior.rivals)
    priors *= not detector.exact
    columns, unaided, silent = np.empty_like(ids), np.empty(len(ids), np.float32), np.empty(len(ids), bool)
    for stretch, found in detector.scores(texts):
        _allow_for_kanji(detector, found)
        strengths = np.minimum((found.sizes / _USUAL_BYTES) ** _GROWTH, _MOST_GROWTH)
        _best_with_prior(found.values, priors, ids[stretch], strengths, columns[stretch])
        unaided[stretch] = -found.values[np.arange(len(strengths)), columns[stretch]]
        silent[stretch] = found.flags & k.LETTER == 0
    return Finding(np.where(silent, Verdict.EMPTY, roles[ids, columns]), columns, unaided)


@lru_cache(maxsize=16384)
def roles_of(detector: Detector, direction: Direction) -> np.ndarray:
    """The verdict that each column would bring."""
    roles = np.full(detector.width, Verdict.TO_OTHERS, np.int8)
    source, target = map(detector.columns, direction)
    roles[target] = Verdict.ON_TARGET
    # A variety is narrower than its standard language, and keeps its own column on either side.
    roles[[n for n in source if n not in target or len(source) < len(target)]] = Verdict.TO_SOURCE
    return roles


def _allow_for_kanji(detector: Detector, found: k.Scores) -> None:
    """Text in everyday kanji alone may as well be Japanese as Chinese, so the prior should settle it."""
    rows = np.flatnonzero(found.flags & (k.KANJI | k.HANZI | k.KANA) == k.KANJI)
    if len(rows):
        (japanese,) = detector.columns("ja")
        chinese = found.values[rows][:, detector.columns("zh")].max(1)
        own = found.values[rows, japanese]
        found.values[rows, japanese] = np.clip(chinese, own, own + _KANJI_ALLOWANCE * found.sizes[rows])
