"""The E-step of the models whose posteriors are exact: IBM 1 and 2, the diagonal model and the HMM.

A sentence's matrix is flat, [generated word, 1 + given word], with NULL in column 0.
"""

import math

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.native.vectors import add_scaled, dot
from zst.smt.align.bitext import Grid
from zst.smt.align.parameters import DIAGONAL, HMM, IBM2, Positions
from zst.smt.index import Text

Array = np.ndarray
_NEGLIGIBLE = 1e-4


@kernel
def pair_keys(sides: tuple, first: int, last: int, keys: Array) -> None:
    (source, target), count = sides, 0
    for n in range(first, last):
        for i in range(source.starts[n], source.starts[n + 1]):
            for j in range(target.starts[n], target.starts[n + 1]):
                keys[count] = np.int64(source.words[i]) << 32 | target.words[j]
                count += 1


@inlined
def side_of(grid: Grid, side: int) -> Text:
    return grid.sides[1] if side else grid.sides[0]  # an index could raise


@inlined
def length_of(grid: Grid, side: int, n: int) -> int:
    return side_of(grid, side).starts[n + 1] - side_of(grid, side).starts[n]


@inlined
def pair_of(grid: Grid, n: int, way: int, j: int, i: int) -> int:
    """Of generated word j, from 0, and given word i, from 1 or NULL."""
    if not i:
        return grid.nulls + side_of(grid, 1 - way).words[side_of(grid, 1 - way).starts[n] + j]
    width = length_of(grid, 1, n)
    return grid.cells[grid.starts[n] + (j * width + i - 1 if way else (i - 1) * width + j)]


@kernel
def expect(
    grid: Grid, kind: int, threshold: float, lexicon: Array, counts: Array, positions: Positions,
    position_counts: Array, space: Array, links: tuple, likelihoods: Array,
) -> None:  # fmt: skip
    """Add expected counts, and each way's log-likelihood, and link each word to its likeliest given one.

    With a `threshold` the ways learn to agree: a pair counts by the product of its two posteriors, and a link
    needs their geometric mean to reach the threshold.
    """
    for n in range(len(grid.starts) - 1):
        rows, columns = length_of(grid, 0, n), length_of(grid, 1, n)
        if not rows or not columns:
            continue
        cells = grid.cells[grid.starts[n] :]
        for i in range(rows):
            for j in range(columns):
                pair = cells[i * columns + j]
                space[0, j * (rows + 1) + i + 1] = lexicon[pair, 0]
                space[1, i * (columns + 1) + j + 1] = lexicon[pair, 1]
        for way in range(2):
            width, length = length_of(grid, way, n) + 1, length_of(grid, 1 - way, n)
            for j in range(length):
                space[way, j * width] = lexicon[pair_of(grid, n, way, j, 0), way]
            start = positions.starts[way, n] if kind == IBM2 else 0
            table, counted = positions.table[way, start:], position_counts[way, start:]
            if kind == HMM:
                own = _forward_backward(
                    space[way], length, width, table, counted, positions.null, space[2], space[3]
                )
            else:
                own = _normalise(space[way], length, width, kind, table, counted, positions.null)
            likelihoods[way] += own
        if threshold:
            _agree(space[0], space[1], rows, columns)
        for i in range(rows):
            for j in range(columns):
                forwards, backwards = space[0, j * (rows + 1) + i + 1], space[1, i * (columns + 1) + j + 1]
                if not threshold or forwards > _NEGLIGIBLE:
                    counts[cells[i * columns + j], 0] += forwards
                    counts[cells[i * columns + j], 1] += backwards
        for way in range(2):
            width = length_of(grid, way, n) + 1
            for j in range(length_of(grid, 1 - way, n)):
                row = space[way, j * width : (j + 1) * width]
                counts[pair_of(grid, n, way, j, 0), way] += row[0]
                best, top = 0, threshold * threshold if threshold else row[0]
                for i in range(1, width):
                    if row[i] > top:
                        best, top = i, row[i]
                links[way][side_of(grid, 1 - way).starts[n] + j] = best - 1


@kernel
def _agree(forwards: Array, backwards: Array, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            both = forwards[j * (rows + 1) + i + 1] * backwards[i * (columns + 1) + j + 1]
            forwards[j * (rows + 1) + i + 1] = backwards[i * (columns + 1) + j + 1] = both


@kernel
def _normalise(
    matrix: Array, length: int, width: int, kind: int, table: Array, counts: Array, null: float
) -> float:
    """matrix[j, i] becomes t(f_j | e_i) a(i | j) over its sum. Returns the log of the product of the sums."""
    likelihood = 0.0
    for j in range(length):
        row, total, priors = matrix[j * width : (j + 1) * width], np.float32(0), np.float32(width)
        if kind == DIAGONAL:  # `table` falls with the distance from the diagonal, from 0 to 1
            priors, last = np.float32(0), len(table) - 1
            middle, step = np.float32((j + 0.5) / length * last), np.float32(last / (width - 1))
            for i in range(1, width):
                prior = table[np.int32(abs((np.float32(i) - np.float32(0.5)) * step - middle))]
                row[i] *= prior
                priors += prior
            row[0] *= priors * null / (1 - null)
            priors /= 1 - null
        elif kind == IBM2:
            priors = np.float32(1)
            for i in range(width):
                row[i] *= table[j * width + i]
        for i in range(width):
            total += row[i]
        for i in range(width):
            row[i] /= total
        for i in range(width if kind == IBM2 else 0):
            counts[j * width + i] += row[i]
        likelihood += math.log(total / priors)
    return likelihood


@kernel
def _forward_backward(
    matrix: Array,
    length: int,
    width: int,
    jumps: Array,
    counts: Array,
    null: float,
    alphas: Array,
    vectors: Array,
) -> float:
    """matrix[j, i] becomes the posterior of the link. Returns the log-likelihood.

    From place k, a word is NULL's with probability `null`, and stays there. Else it jumps to i, in proportion
    to jumps[middle + i - k]. The walk starts at place 0, and ends with a jump to the place after the last.
    """
    middle, words = len(jumps) // 2, width - 1
    leave, ends, beta, ahead = vectors[:width], vectors[width:], vectors[2 * width :], vectors[3 * width :]
    sums, scales, found = vectors[4 * width :], vectors[5 * width :], vectors[5 * width + length :]
    for k in range(width):
        total = np.float32(0)
        for i in range(1, width):
            total += jumps[middle + i - k]
        leave[k], alphas[k] = (1 - null) / total, k == 0
        ends[k] = jumps[middle + width - k] / (total + jumps[middle + width - k])
    likelihood = 0.0
    for j in range(length):  # alphas[j + 1, k]: being at k after word j
        before, now, row = alphas[j * width :], alphas[(j + 1) * width :], matrix[j * width :]
        sums[:width] = 0
        for k in range(width):
            if before[k] > 1e-8:
                add_scaled(sums, 1, before[k] * leave[k], jumps, middle + 1 - k, words)
        total, row[0] = np.float32(0), row[0] * null
        for k in range(width):
            now[k] = sums[k] * row[k] + before[k] * row[0]
            total += now[k]
        scales[j] = 1 / total
        for k in range(width):
            now[k] *= scales[j]
        likelihood += math.log(total)
    total = dot(alphas, length * width, ends, 0, width)
    for k in range(width):
        beta[k] = ends[k] / total
    found[: 2 * width] = 0
    for j in range(length - 1, -1, -1):
        before, now, row = alphas[j * width :], alphas[(j + 1) * width :], matrix[j * width :]
        stay, total = row[0] * scales[j], np.float32(0)
        for k in range(width):
            ahead[k] = row[k] * beta[k] * scales[j]
            row[k] = max(now[k] - before[k] * stay, 0) * beta[k]
            total += before[k] * stay * beta[k]
        row[0] = total
        for k in range(width):
            beta[k] *= stay
            if before[k] > 1e-8:
                beta[k] += leave[k] * dot(jumps, middle + 1 - k, ahead, 1, words)
                add_scaled(found, width + 1 - k, before[k] * leave[k], ahead, 1, words)
    for jump in range(-words, width):
        counts[middle + jump] += found[width + jump] * jumps[middle + jump]
    return likelihood + math.log(dot(alphas, length * width, ends, 0, width))
