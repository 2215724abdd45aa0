"""Hash tables of [slot, 2]: a key, and its number plus one. The slots are a power of two."""

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.native.intrinsics import prefetch

Array = np.ndarray
_AHEAD = 12  # keys


@inlined
def mix(state: int, value: int) -> int:
    mixed = (np.uint64(state) * np.uint64(0xD6E8FEB86659FD93) + np.uint64(value + 1)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    return np.int64(mixed ^ mixed >> np.uint64(32))


@inlined
def slot_of(table: Array, key: int) -> int:
    """The slot that holds the key, or the free one where it would go."""
    slot = mix(0, key) & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def look_up(table: Array, size: Array, keys: Array, adding: int, numbers: Array) -> None:
    """Each key's number, or -1. With `adding`, a new key gets the next one, which is size[0]."""
    for n in range(len(keys)):
        prefetch(table, 2 * (mix(0, keys[min(n + _AHEAD, len(keys) - 1)]) & (len(table) - 1)))
        slot = slot_of(table, keys[n])
        if adding and not table[slot, 1]:
            size[0] += 1
            table[slot, 0], table[slot, 1] = keys[n], size[0]
        numbers[n] = table[slot, 1] - 1


@kernel
def hash_runs(values: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for n in range(len(starts)):
        state = 1
        for place in range(starts[n], ends[n]):
            state = mix(state, values[place])
        hashes[n] = state


@kernel
def split_words(data: Array, starts: Array, ends: Array, hashes: Array, firsts: Array) -> None:
    """The words of lines that end with LF, hashed as by `hash_runs`. Line n's begin at firsts[n]."""
    count, line, start, state = 0, 0, 0, 1
    firsts[0] = 0
    for place in range(len(data)):
        byte = data[place]
        if byte > 32 or not (byte == 32 or 9 <= byte <= 13):
            state = mix(state, byte)
            continue
        if place > start:
            starts[count], ends[count], hashes[count] = start, place, state
            count += 1
        start, state = place + 1, 1
        if byte == 10:
            line += 1
            firsts[line] = count
