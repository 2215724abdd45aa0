"""The numba kernel behind `filters.Seen`."""

import numpy as np

from zst.native.compiler import kernel


@kernel
def insert(table: np.ndarray, keys: np.ndarray, found: np.ndarray) -> None:
    """Add keys, none of them 0, by linear probing. found[i] says whether keys[i] was there."""
    for i in range(len(keys)):
        slot = np.int64(keys[i] >> np.uint64(32)) * len(table) >> 32
        while table[slot] and table[slot] != keys[i]:
            slot = slot + 1 if slot + 1 < len(table) else 0
        found[i], table[slot] = table[slot] != 0, keys[i]
