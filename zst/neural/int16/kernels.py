"""A blocked matrix product that rounds its operands to int16 as it copies them into cache."""

import numpy as np

from zst.native.compiler import kernel
from zst.native.intrinsics import prefetch, take_ticket
from zst.neural.int16.layout import COLUMNS, DEPTH, LEVELS, PAIRS, ROWS, TILE_ROWS, Scratch
from zst.neural.int16.tile import STRIP, tile

Array = np.ndarray


@kernel
def multiply(
    a: Array, a_turned: int, b: Array, b_turned: int, bias: Array, out: Array, space: Scratch, tickets: Array
) -> None:
    """out = a @ b + bias, where a turned operand is given as its transpose. Each thread takes a share."""
    threads = len(space.left)
    rows, columns = out.shape
    for _ in range(threads):
        me = take_ticket(tickets)
        if me >= threads:
            break
        own = Scratch(
            space.left[me], space.right[me], space.left_scales[me], space.right_scales[me],
            space.factors[me], space.sums[me],
        )  # fmt: skip
        if rows >= columns:
            bounds = (rows * me // threads, rows * (me + 1) // threads, 0, columns)
        else:
            bounds = (0, rows, columns * me // threads, columns * (me + 1) // threads)
        _share(a, a_turned, b, b_turned, bias, out, own, bounds)


@kernel
def _share(
    a: Array, a_turned: int, b: Array, b_turned: int, bias: Array, out: Array, own: Scratch, bounds: tuple
) -> None:
    top, bottom, first, last = bounds
    terms = a.shape[0] if a_turned else a.shape[1]
    for j in range(first, last, COLUMNS):
        width = min(COLUMNS, last - j)
        for k in range(0, terms, DEPTH):
            depth = min(DEPTH, terms - k)
            if b_turned:
                for n in range(width):
                    _fetch(b, j + n + 4, k, 1, DEPTH)
                    own.right_scales[n] = _round_row(b[j + n, k : k + depth], own.sums)
                    strip = own.right[_place(n) :]
                    for pair in range((depth + 1) // 2):
                        strip[pair * STRIP] = own.sums[pair]
            else:
                _round_columns(b[k : k + depth], j, own.right_scales[:width], own.factors, own.right)
            for i in range(top, bottom, ROWS):
                _block(a, a_turned, bias[j:], out, own, (i, j, k), (min(ROWS, bottom - i), width, depth))


@kernel
def _block(
    a: Array, a_turned: int, bias: Array, out: Array, own: Scratch, corner: tuple, size: tuple
) -> None:
    """One block of `a` times the block in `own.right`. While a tile is summed, the next data is fetched."""
    (i, j, k), (height, width, depth) = corner, size
    if a_turned:
        _round_columns(a[k : k + depth], i, own.left_scales[:height], own.factors, own.left)
    for m in range(0, height, TILE_ROWS):
        count = min(TILE_ROWS, height - m)
        if a_turned:
            starts = (_place(m), _place(m + 1), _place(m + 2), _place(m + 3), _place(m + 4), _place(m + 5))
        else:
            starts = (0, PAIRS, 2 * PAIRS, 3 * PAIRS, 4 * PAIRS, 5 * PAIRS)
            for n in range(count):
                own.left_scales[m + n] = _round_row(a[i + m + n, k : k + depth], own.left[n * PAIRS :])
        for n in range(0, width, STRIP):
            _fetch(out, i + m, j + n, TILE_ROWS, STRIP)
            if a_turned and n < ROWS:
                _fetch(a, k + m * DEPTH // ROWS, i + ROWS + n, TILE_ROWS * DEPTH // ROWS, STRIP)
            elif not a_turned and n < DEPTH:
                _fetch(a, i + m + TILE_ROWS, k + n, TILE_ROWS, STRIP)
            tile(
                own.left,
                starts,
                STRIP if a_turned else 1,
                own.right[n * PAIRS :],
                (depth + 1) // 2,
                own.sums[n:],
            )
        for n in range(count):
            target = out[i + m + n, j : j + width]
            _add(own.sums[n * COLUMNS :], own.left_scales[m + n], own.right_scales, k, bias, target)


@kernel
def _fetch(matrix: Array, row: int, column: int, rows: int, columns: int) -> None:
    for i in range(row, row + rows):
        for j in range(0, columns, 16):
            prefetch(matrix, i * matrix.shape[1] + column + j)


@kernel
def _place(column: int) -> int:
    """Where a column starts, in the layout [strip, pair, column of the strip]."""
    return column // STRIP * STRIP * PAIRS + column % STRIP


@kernel
def _scale(magnitude: int) -> float:
    """For the bits of the largest |value|. As integers they keep their order, and NaN is above all."""
    return np.int32(magnitude).view(np.float32) / np.float32(LEVELS) + np.float32(1e-18)


@kernel
def _round_row(values: Array, packed: Array) -> float:
    """packed, as int16, = round(values / scale). Returns the scale."""
    bits, rounded = values.view(np.int32), packed.view(np.int16)
    top = np.int32(0)
    for k in range(len(bits)):
        top = max(top, np.int32(bits[k] & 0x7FFFFFFF))
    scale = _scale(top)
    factor = np.float32(1) / scale
    for k in range(len(values)):
        rounded[k] = np.int32(np.rint(values[k] * factor))
    if len(values) % 2:
        rounded[len(values)] = 0
    return scale


@kernel
def _round_columns(values: Array, first: int, scales: Array, factors: Array, packed: Array) -> None:
    """As `_round_row` for each column from `first`, into the layout of `_place`."""
    width = len(scales)
    tops = scales.view(np.int32)
    tops[:] = 0
    for k in range(len(values)):
        _fetch(values, k + 4, first, 1, width)
        bits = values[k, first:].view(np.int32)
        for n in range(width):
            tops[n] = max(tops[n], np.int32(bits[n] & 0x7FFFFFFF))
    for n in range(width):
        scales[n] = _scale(tops[n])
        factors[n] = np.float32(1) / scales[n]
    pairs = factors.view(np.int32)[COLUMNS:]
    for k in range(0, len(values), 2):
        even, odd = values[k, first:], values[min(k + 1, len(values) - 1), first:]
        present = np.int32(k + 1 < len(values))
        for n in range(width):
            low, high = np.int32(np.rint(even[n] * factors[n])), np.int32(np.rint(odd[n] * factors[n]))
            pairs[n] = low & 0xFFFF | (high & -present) << 16
        for start in range(0, width, STRIP):
            source, strip = pairs[start:], packed[start * PAIRS + k // 2 * STRIP :]
            for n in range(STRIP):
                strip[n] = source[n]


@kernel
def _add(sums: Array, scale: float, scales: Array, terms_before: int, bias: Array, out: Array) -> None:
    """out = sums * scale * scales, added to the earlier terms, or else to any bias."""
    if terms_before:
        for n in range(len(out)):
            out[n] += np.float32(sums[n]) * scale * scales[n]
    elif len(bias):
        for n in range(len(out)):
            out[n] = np.float32(sums[n]) * scale * scales[n] + bias[n]
    else:
        for n in range(len(out)):
            out[n] = np.float32(sums[n]) * scale * scales[n]
