"""Sums over stretches of two arrays, for kernels. Unsigned indices let the compiler use vectors."""

import numpy as np

from zst.native.compiler import reordering

Array = np.ndarray


@reordering
def dot(a: Array, i: int, b: Array, j: int, count: int) -> float:
    total = np.float32(0)
    for n in range(count):
        total += a[np.uint64(i + n)] * b[np.uint64(j + n)]
    return total


@reordering
def add_scaled(target: Array, i: int, factor: float, source: Array, j: int, count: int) -> None:
    for n in range(count):
        target[np.uint64(i + n)] += factor * source[np.uint64(j + n)]
