"""What the decoder's kernel is given, and the memory that it works in."""

from typing import NamedTuple

import numpy as np

from zst.smt.phrase.table import LONGEST, STREAMS

# An arc adds a phrase. The best arc into a state is its node, and the others are chained to it as RIVALs.
BEFORE, ENTRY, START, END, TURNED, GAP, MASK, RIVAL, STATES = range(9)
SCORE, FUTURE = range(2)


class Options(NamedTuple):
    """The weighted entries that a batch of sentences can use, best first for each source phrase."""

    spans: np.ndarray  # [source word, length - 1]: the first entry of the phrase from there, and the end
    scores: np.ndarray
    estimates: np.ndarray  # with the language models' scores out of context
    turns: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    tokens: np.ndarray
    language_weights: np.ndarray
    opening_states: np.ndarray
    distortion_weight: float
    distortion_limit: int


class Lattice(NamedTuple):
    arcs: np.ndarray  # GAP is the first word left to translate, and MASK has a bit for each done one after it
    scores: np.ndarray  # [arc]: SCORE so far, and an estimate of the FUTURE
    stacks: np.ndarray  # [words done]: the nodes that go on, then -1
    futures: np.ndarray  # [start, end]: the best estimate for those words
    moves: np.ndarray  # [move]: BEFORE, ENTRY, START, END and TURNED, of what may become an arc
    move_scores: np.ndarray
    heap: np.ndarray
    seen: np.ndarray  # a hash table


def lattice_for(longest: int, beam: int, limit: int, paths: int) -> Lattice:
    """A stack gets up to `len(seen) / 2` arcs, and `beam` of its nodes go on."""
    pops = 1 << (4 * beam - 1).bit_length()
    moves = max(beam * LONGEST * (limit + 1), (50 * paths + pops) * longest) + 4 * pops
    return Lattice(
        np.empty((longest * pops + 1, STATES + STREAMS), np.int32),
        np.empty((longest * pops + 1, 2), np.float32),
        np.empty((longest + 1, beam + 1), np.int32),
        np.empty((longest + 1, longest + 1), np.float32),
        np.empty((moves, TURNED + 1), np.int32),
        np.empty((moves, 2), np.float32),
        np.empty(moves, np.int64),
        np.empty((2 * pops, 2), np.int64),
    )
