"""What the kernels of alignment are given beside the lexicon."""

from typing import NamedTuple

import numpy as np

IBM1, IBM2, IBM3, IBM4, IBM5, DIAGONAL, HMM = range(1, 8)
MAX_FERTILITY = 9


class Positions(NamedTuple):
    """Where words go. Models 2 and 3 have a matrix for each shape of sentence pair, and the others jumps."""

    table: np.ndarray  # [way, entry]
    starts: np.ndarray  # [way, sentence]: of its matrix, [generated word, 1 + given word]
    null: float = 0.0


class Fertile(NamedTuple):
    """One way of Models 3 to 5: probabilities, or the counts that will become them."""

    lexicon: np.ndarray  # [pair]
    fertility: np.ndarray  # [given word, fertility]
    null: np.ndarray  # how often a word is not followed by one of NULL's, and how often it is
    distortion: np.ndarray  # Model 3's matrices; else the jumps of a cept's first word, then of its others
