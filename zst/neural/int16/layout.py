"""The sizes of the blocks that a product works on, and the memory that holds them."""

from typing import NamedTuple

import numpy as np

DEPTH = 256  # terms summed in integers, before the sum moves to float32
LEVELS = 2896  # the largest integer: DEPTH * LEVELS**2 < 2**31
PAIRS = DEPTH // 2  # two neighbouring terms share an int32
ROWS, COLUMNS = 192, 512  # of one block of the result; both rounded operands then fit the L2 cache
TILE_ROWS = 6


class Scratch(NamedTuple):
    """The first axis of each is the thread."""

    left: np.ndarray
    right: np.ndarray
    left_scales: np.ndarray
    right_scales: np.ndarray
    factors: np.ndarray
    sums: np.ndarray


def scratch(threads: int) -> Scratch:
    integers = (_aligned(threads, size, np.int32) for size in (ROWS * PAIRS, COLUMNS * PAIRS))
    floats = (_aligned(threads, size, np.float32) for size in (ROWS, COLUMNS, 2 * COLUMNS))
    return Scratch(*integers, *floats, _aligned(threads, TILE_ROWS * COLUMNS, np.int32))  # type: ignore[call-arg]


def _aligned(threads: int, size: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line."""
    memory: np.ndarray = np.zeros(threads * size + 16, dtype)
    return memory[-memory.ctypes.data % 64 // 4 :][: threads * size].reshape(threads, size)
