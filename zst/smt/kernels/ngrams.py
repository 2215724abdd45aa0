"""A back-off language model as an automaton: see `zst.smt.lm.automaton`."""

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.smt.kernels.hashing import slot_of
from zst.smt.lm.automaton import LOG, NEXT, SUFFIX, WEIGHT, Automaton

Array = np.ndarray


@inlined
def advance(model: Automaton, state: int, word: int) -> tuple[float, int]:
    """log10 P(word | state), and the state after it. A root has every word, as node root + 1 + word."""
    total = np.float32(0)
    while model.links[state, SUFFIX] != state:
        node = model.table[slot_of(model.table, np.int64(state) << 32 | word), 1] - 1
        if node >= 0:
            return total + model.figures[node, LOG], model.links[node, NEXT]
        total += model.figures[state, WEIGHT]
        state = model.links[state, SUFFIX]
    return total + model.figures[state + 1 + word, LOG], model.links[state + 1 + word, NEXT]


@kernel
def score_runs(model: Automaton, words: Array, starts: Array, state: int, end: int, out: Array) -> None:
    """Each run's log10 probability from `state`, and then that of the word `end` unless it is negative."""
    for n in range(len(out)):
        total, now = 0.0, state
        for place in range(starts[n], starts[n + 1]):
            own, now = advance(model, now, words[place])
            total += own
        out[n] = total + (advance(model, now, end)[0] if end >= 0 else 0.0)
