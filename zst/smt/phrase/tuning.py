"""Weights that raise expected BLEU on lists of best translations, and stay near where they start."""

from collections.abc import Sequence

import numpy as np

from zst.lines import Spans
from zst.scoring.quality import quality_for
from zst.smt.index import Index, Text
from zst.smt.phrase.decoder import BEAM, Decoder
from zst.smt.phrase.system import System
from zst.smt.phrase.tokens import GLUE

_ROUNDS, _PATHS = 3, 100
_BATCH = 100  # sentences
_STEPS, _RATE = 60, 0.03
_SHARPNESS = 2.0  # of the distribution over a list
_PULL = 25.0  # towards the starting weights, in sentences


def tune(
    system: System, sources: Sequence[Sequence[str]], references: Sequence[Sequence[str]], free: np.ndarray
) -> None:
    """Change the weights marked as `free`."""
    decoder, start, seen = Decoder(system), system.weights, Index()
    lists = []
    for _ in range(_ROUNDS):
        for first in range(0, len(sources), _BATCH):
            owners, features, statistics = _lists(
                decoder, sources[first:][:_BATCH], references[first:][:_BATCH]
            )
            # A path that an earlier round found has the same features, and so the same mixture of them.
            marks, known = (
                features @ np.sqrt(np.arange(2, 2 + len(start))) + 1e3 * (owners + first),
                len(seen),
            )
            new = seen.add(marks.view(np.int64)) >= known
            lists.append((owners[new] + first, features[new], statistics[new]))
        owners, features, statistics = map(np.concatenate, zip(*lists, strict=True))
        system.weights = _optimise(owners, features, statistics, system.weights, start, free)


def _lists(
    decoder: Decoder, sources: Sequence[Sequence[str]], references: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    owners, text, features = decoder.decode(sources, _PATHS, BEAM // 2)
    numbers: dict[str, int] = {}
    wanted = Text.of([[word.strip(GLUE) for word in words] for words in references], numbers)
    copies = [word for words in sources for word in words][::-1]
    own = np.array([numbers.get(word.strip(GLUE), -1) for word in decoder.system.target_words + copies])[
        text.words
    ]
    starts, ends = (
        np.r_[text.starts[cut], len(own) + wanted.starts[cut][owners]] for cut in (np.s_[:-1], np.s_[1:])
    )
    return (
        owners,
        features,
        quality_for("en").bleu_statistics(Spans(np.r_[own, wanted.words], starts, ends), 1),
    )


def _optimise(
    owners: np.ndarray,
    features: np.ndarray,
    statistics: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    free: np.ndarray,
) -> np.ndarray:
    """Adam on log BLEU of the expected statistics. A weight's steps suit its feature's spread."""
    order = np.argsort(owners, kind="stable")
    _, firsts, owners, sizes = np.unique(
        owners[order], return_index=True, return_inverse=True, return_counts=True
    )
    features, statistics = features[order].astype(np.float32), statistics[order].astype(np.float32)
    features -= (np.add.reduceat(features, firsts) / sizes[:, None])[owners]
    units = free / np.maximum(features.std(0), 0.3)
    mean = square = np.zeros(len(weights))
    for step in range(1, _STEPS + 1):
        scores = features @ (_SHARPNESS * weights).astype(np.float32)
        shares = np.exp(scores - np.maximum.reduceat(scores, firsts)[owners])
        shares /= np.add.reduceat(shares, firsts)[owners]
        gains = statistics @ _log_bleu_gradient(shares @ statistics + 1e-3)
        gradient = (
            _SHARPNESS
            * (shares * (gains - np.add.reduceat(shares * gains, firsts)[owners]))
            @ features
            * units
        )
        gradient = gradient - _PULL / len(sizes) * (weights - start) / np.maximum(units, 1e-9)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * gradient**2
        weights = weights + _RATE * (1 - step / (_STEPS + 1)) * units * mean / (np.sqrt(square) + 1e-12)
    return weights


def _log_bleu_gradient(totals: np.ndarray) -> np.ndarray:
    """By the two lengths, the matches and the n-grams. The brevity penalty's corner is rounded off."""
    length, wanted = totals[:2]
    short = (1 + np.tanh(50 * (1 - length / wanted))) / 2
    return np.r_[short * wanted / length**2, 0, 0.25 / totals[2:6], -0.25 / totals[6:]].astype(np.float32)
