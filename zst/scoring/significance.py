"""Paired approximate randomisation: could two systems' difference have come from swapping their rows?"""

import numpy as np

from zst.languages import Direction
from zst.scoring.by_row import scores_of

TRIALS = 2000
_CELLS = 1 << 22  # of the swaps that are in memory at once


def differences(
    direction: Direction, baseline: np.ndarray, system: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """[1 + TRIALS, score]: system minus baseline as they are, then with random rows swapped."""
    changes = (system - baseline)[(system != baseline).any(1)].astype(np.float64)
    moved = np.zeros((1 + TRIALS, changes.shape[1]))
    for part in np.array_split(changes, len(changes) * TRIALS // _CELLS + 1):
        moved[1:] += generator.integers(2, size=(TRIALS, len(part)), dtype=np.int8) @ part
    ours, theirs = (
        np.array([scores_of(direction, total) for total in own.sum(0) + sign * moved.astype(np.int64)])
        for own, sign in ((system, -1), (baseline, 1))
    )
    return ours - theirs


def p_values(found: np.ndarray) -> np.ndarray:
    """Two-sided, from `differences`. The observed one counts as a trial, so none is 0."""
    return (np.abs(found) >= np.abs(found[0]) - 1e-9).mean(0)
