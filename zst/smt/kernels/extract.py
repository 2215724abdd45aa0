"""The phrase pairs that agree with an alignment."""

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.smt.phrase.table import LEFT, LONGEST, MONOTONE, RIGHT, SWAP

Array = np.ndarray


@kernel
def extract(
    source_starts: Array, target_starts: Array, reach: Array, back: Array, out: Array, count: Array
) -> None:
    """A row of `out` is a pair's source start and end, its target start and end, and its turns in and out.

    reach[i] is the first and the last target word that source word i is linked to, with the first above the
    last if there is none; `back` is the same for target words. No link may leave a pair. `count` gets the
    number of pairs, even if `out` has no room for them.
    """
    for n in range(len(source_starts) - 1):
        first, last, opening, close = (
            source_starts[n],
            source_starts[n + 1],
            target_starts[n],
            target_starts[n + 1],
        )
        for start in range(first, last):
            low, high = close, opening - 1
            for end in range(start + 1, min(start + LONGEST, last) + 1):
                low, high = min(low, reach[end - 1, 0]), max(high, reach[end - 1, 1])
                consistent = 0 <= high - low < LONGEST
                for j in range(low, high + 1 if consistent else low):
                    consistent &= back[j, 0] >= start and back[j, 1] < end
                if not consistent:
                    continue
                before, after = low - 1, high + 1  # the nearest linked target words
                while before >= opening and back[before, 1] < 0:
                    before -= 1
                while after < close and back[after, 1] < 0:
                    after += 1
                earlier = (back[before, 0], back[before, 1] + 1) if before >= opening else (first, first)
                later = (back[after, 0], back[after, 1] + 1) if after < close else (last, last)
                inwards, outwards = _turn(reach, earlier, (start, end)), _turn(reach, (start, end), later)
                for j in range(before + 1, low + 1):
                    for k in range(high + 1, min(after, j + LONGEST) + 1):
                        if count[0] < len(out):
                            row = out[count[0]]
                            row[0], row[1], row[2], row[3], row[4], row[5] = (
                                start,
                                end,
                                j,
                                k,
                                inwards,
                                outwards,
                            )
                        count[0] += 1


@inlined
def _turn(reach: Array, earlier: tuple, later: tuple) -> int:
    """Two source spans touch if no linked word lies between them."""
    forwards, touching = later[0] >= earlier[1], True
    for i in range(earlier[1] if forwards else later[1], later[0] if forwards else earlier[0]):
        touching &= reach[i, 1] < 0
    return (MONOTONE if touching else RIGHT) if forwards else (SWAP if touching else LEFT)
