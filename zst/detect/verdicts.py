"""Whether texts are in the language that their rows ask for."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zst.detect import kernels as k
from zst.detect.detector import Detector
from zst.detect.markup import without_titles
from zst.languages import Direction, base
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


OUTPUT_PRIOR = Prior(8.5, 6.5)
_USUAL_BYTES = 40
# The scores of longer text are surer than they should be, so the prior grows with bytes ** power.
_GROWTH, _MOST_GROWTH = 0.25, 1.1
# A close relative scores little above the target, so the prior would hide it. Between these two sizes in
# bytes the relative gains the target's prior too.
_RELATIVES = "cs-sk da-sv no-sv ru-uk ru-be ru-bg uk-be bg-mk es-pt es-it es-ca de-nl fi-et"
_RELATIVES_FROM, _RELATIVES_FULL = 20, 80
# The model knows Serbian mostly in Cyrillic, and takes it for these in Latin letters.
_MISTAKEN_FOR = {"sr": ("bs", "hr")}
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
    finding = _judge(detector, texts, directions, ids, prior)
    english = np.flatnonzero((finding.verdicts > 0) & (finding.columns == detector.columns("en")[0]))
    if len(english) and not detector.exact:
        raw = texts.take(english).raw()
        changed = {n: new for n, old in zip(english, raw, strict=True) if (new := without_titles(old)) != old}
        rows = np.array(list(changed), np.int64)
        again = _judge(detector, Spans.of_bytes(changed.values()), directions, ids[rows], prior)
        # What is left must be the target's without the prior's help, or any English title would pass.
        cleared = (again.verdicts == Verdict.ON_TARGET) & (again.unaided <= 0)
        for whole, part in zip(finding, again, strict=True):
            whole[rows[cleared]] = part[cleared]
    return finding


def _judge(
    detector: Detector, texts: Spans, directions: Sequence[Direction], ids: np.ndarray, prior: Prior
) -> Finding:
    roles = np.stack([roles_of(detector, direction) for direction in directions])
    priors = np.array([prior.target, prior.rivals, 0], np.float32)[roles]
    english = detector.columns("en")
    priors[:, english] = np.maximum(priors[:, english], prior.rivals)
    priors *= not detector.exact
    relatives = np.stack([_relatives_of(detector, direction) for direction in directions])
    columns, unaided, silent = np.empty_like(ids), np.empty(len(ids), np.float32), np.empty(len(ids), bool)
    for stretch, found in detector.scores(texts):
        _allow_for_kanji(detector, found)
        strengths = np.minimum((found.sizes / _USUAL_BYTES) ** _GROWTH, _MOST_GROWTH)
        each, values = np.arange(len(strengths)), found.values
        gains = np.interp(found.sizes, (_RELATIVES_FROM, _RELATIVES_FULL), (0, prior.target)) * strengths
        values[each[:, None], relatives[ids[stretch]]] += gains[:, None] * (not detector.exact)
        _best_with_prior(values, priors, ids[stretch], strengths, columns[stretch])
        unaided[stretch] = -values[each, columns[stretch]]
        silent[stretch] = found.flags & k.LETTER == 0
    return Finding(np.where(silent, Verdict.EMPTY, roles[ids, columns]), columns, unaided)


@lru_cache(maxsize=16384)
def roles_of(detector: Detector, direction: Direction) -> np.ndarray:
    """The verdict that each column would bring."""
    roles = np.full(detector.width, Verdict.TO_OTHERS, np.int8)
    source, target = map(detector.columns, direction)
    alike = () if detector.exact else _MISTAKEN_FOR.get(base(direction.tgt), ())
    roles[[*target, *(n for code in alike for n in detector.columns(code))]] = Verdict.ON_TARGET
    # A variety is narrower than its standard language, and keeps its own column on either side.
    roles[[n for n in source if n not in target or len(source) < len(target)]] = Verdict.TO_SOURCE
    return roles


@lru_cache(maxsize=16384)
def _relatives_of(detector: Detector, direction: Direction) -> np.ndarray:
    """The columns of third languages that are close to the target, filled up with a padding column."""
    pairs = (pair.split("-") for pair in _RELATIVES.split())
    close = {n for pair in pairs if base(direction.tgt) in pair for c in pair for n in detector.columns(c)}
    third = [n for n in close if roles_of(detector, direction)[n] == Verdict.TO_OTHERS]
    return np.array([*third, *[detector.width - 1] * 4][:4])


def _allow_for_kanji(detector: Detector, found: k.Scores) -> None:
    """Text in everyday kanji alone may as well be Japanese as Chinese, so the prior should settle it."""
    rows = np.flatnonzero(found.flags & (k.KANJI | k.HANZI | k.KANA) == k.KANJI)
    if len(rows):
        (japanese,) = detector.columns("ja")
        chinese = found.values[rows][:, detector.columns("zh")].max(1)
        own = found.values[rows, japanese]
        found.values[rows, japanese] = np.clip(chinese, own, own + _KANJI_ALLOWANCE * found.sizes[rows])
