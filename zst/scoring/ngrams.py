"""The numba kernel that counts the n-grams which hypotheses share with their references."""

import numpy as np

from zst.lines import Spans
from zst.native.compiler import inlined, kernel

Array = np.ndarray
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HYPOTHESIS, _THIS_REFERENCE, _ANY_REFERENCE = range(3)


@kernel
def count_matches(
    texts: Spans, grams: Array, keys: Array, counts: Array, each: Array, jointly: Array
) -> None:
    """each[row, r, n] = sum over (n + 1)-grams of min(count in the hypothesis, count in reference r).

    `jointly[row, n]` has the references' highest count in place of reference r's. `texts` are token ids: all
    the hypotheses, then all of each reference. `keys` and `counts` are a hash table. `grams` is zeros.
    """
    rows, references, orders = each.shape
    for row in range(rows):
        slots = 16
        while slots < 3 * (texts.ends[row] - texts.starts[row]):
            slots *= 2
        for order in range(orders):
            keys[:slots] = 0
            joint = 0
            for side in range(references + 1):
                start, end = texts.starts[side * rows + row], texts.ends[side * rows + row]
                tokens, own = texts.data[start + order : end], grams[start:end]
                matched = 0
                for slot in range(slots if side > 1 else 0):
                    counts[slot, _THIS_REFERENCE] = 0
                for n in range(len(tokens)):
                    mixed = (own[n] ^ np.uint64(tokens[n])) * _MIX
                    own[n] = (mixed ^ mixed >> np.uint64(32)) + _MIX
                    key = own[n] | np.uint64(1 << 63)
                    slot = _find(keys, key, slots)
                    if not side:
                        if not keys[slot]:
                            keys[slot], counts[slot, :] = key, 0
                        counts[slot, _HYPOTHESIS] += 1
                    elif keys[slot] and counts[slot, _THIS_REFERENCE] < counts[slot, _HYPOTHESIS]:
                        counts[slot, _THIS_REFERENCE] += 1
                        matched += 1
                        if counts[slot, _THIS_REFERENCE] > counts[slot, _ANY_REFERENCE]:
                            counts[slot, _ANY_REFERENCE] += 1
                            joint += 1
                if side:
                    each[row, side - 1, order] = matched
            jointly[row, order] = joint


@inlined
def _find(keys: Array, key: np.uint64, slots: int) -> int:
    """The slot that holds the key, or the free one where it would go."""
    slot = np.int64(key) & (slots - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (slots - 1)
    return slot
