"""The detector's numba kernels. This file holds what they share with their callers, and imports no numba."""

from typing import NamedTuple

import numpy as np

# An entry of the character table is its folded code point, with these flags above it.
CODE = (1 << 18) - 1
LETTER, UPPER, LOWER, DIGIT, KANA, KANJI, HANZI, HANGUL = (1 << bit for bit in range(18, 26))
COMPOSES_LEFT, COMPOSES_RIGHT = 1 << 26, 1 << 27  # NFC may join the one with the other after it
UNTIDY = 1 << 28  # the text may hold markup, or differ from its NFC form
MARKUP_LEFT, MARKUP_RIGHT = 1 << 29, 1 << 30  # as in `<b` and `%s`

# An entry of the automaton is next row * FEATURES + feature. Feature 0 weighs nothing.
FEATURES = 13 << 13
SEPARATOR = 0xFF  # no UTF-8 has it; it takes the automaton to its start

# What one occurrence of a feature counts for. A name says little about the language round it.
WORD, FIRST_NAME, NAME = 4, 3, 1
FACTOR_BITS = 5  # of a fixed-point factor's fraction

BYTE_COLUMNS, FLOAT_COLUMNS = 144, 100  # a table's width: its classes, padded to whole vectors
BATCH_BYTES = 1 << 14
LANES = 16


class Tables(NamedTuple):
    """A naive Bayes model over a byte automaton: score = bias - unit * the features' summed costs."""

    moves: np.ndarray  # [row * 256 + byte]
    costs: np.ndarray  # [feature, column]: uint8 or float32
    bias: np.ndarray
    factors: np.ndarray  # by a feature's summed count; empty where each occurrence counts in full
    unit: float


class Scratch(NamedTuple):
    text: np.ndarray
    weights: np.ndarray
    features: np.ndarray
    ends: np.ndarray
    counts: np.ndarray
    factors: np.ndarray
    totals: np.ndarray


class Scores(NamedTuple):
    values: np.ndarray  # [text, column]: log-probabilities, less the text's best
    flags: np.ndarray  # the union of its characters'
    sizes: np.ndarray  # its bytes
