"""Rounding to int8 and back, each in one pass over its array."""

import numpy as np

from zst.native.compiler import kernel


@kernel
def quantise(values: np.ndarray, dither: np.ndarray, seed: int, rounded: np.ndarray, scales: np.ndarray) -> None:
    """scales[i] = max |values[i]| / 126, and rounded[i] = floor(values[i] / scales[i] + dither)."""
    magnitudes = values.view(np.int32)  # as integers they keep their order, and the maximum vectorises
    largest = scales.view(np.int32)
    for i in range(values.shape[0]):
        top = np.int32(0)
        for j in range(values.shape[1]):
            top = max(top, np.int32(magnitudes[i, j] & 0x7FFFFFFF))
        largest[i] = top
        scales[i] = scales[i] / np.float32(126) + np.float32(1e-30)
        _round(values[i], np.float32(1) / scales[i], dither, seed + i, rounded[i])


@kernel
def rescale(values: np.ndarray, factors: np.ndarray, dither: np.ndarray, seed: int, rounded: np.ndarray) -> None:
    """rounded[i] = floor(values[i] * factors[i] + dither)."""
    for i in range(values.shape[0]):
        _round(values[i], factors[i], dither, seed + i, rounded[i])


@kernel
def restore(products: np.ndarray, scales: np.ndarray, scale: float, bias: np.ndarray) -> None:
    """In place, from int32 to float32: products[i] * scales[i] * scale + bias."""
    for i in range(products.shape[0]):
        row, factor = products[i], np.float32(scales[i] * scale)
        for j in range(len(row)):
            row[j] = np.float32(np.float32(row[j]) * factor + bias[j]).view(np.int32)


@kernel
def _round(row: np.ndarray, factor: float, dither: np.ndarray, seed: int, rounded: np.ndarray) -> None:
    offset = (seed * 2654435761 >> 7) % (len(dither) - len(row))
    noise = dither[offset:]
    for j in range(len(row)):
        rounded[j] = np.int32(np.floor(np.float32(row[j]) * factor + noise[j]))
