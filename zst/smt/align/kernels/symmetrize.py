"""One set of links from the two ways'."""

import numpy as np

from zst.native.compiler import kernel
from zst.smt.align.bitext import Grid
from zst.smt.align.kernels.lexical import length_of

Array = np.ndarray
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_CHOSEN = 4  # beside the bits 1 and 2, for each way's link


@kernel
def symmetrize(
    grid: Grid, links: tuple, taken: int, grow: int, space: Array, out: Array, starts: Array
) -> None:
    """Sentence n's links become out[starts[n]:starts[n + 1]], as sorted rows of source and target place.

    A cell is chosen if the bit for its ways (1, 2, or 3 for both) is set in `taken`. With `grow`, a link of
    either way is added if it touches a chosen one and has a free word, and at last if it has two.
    """
    starts[0] = 0
    for n in range(len(starts) - 1):
        rows, columns = length_of(grid, 0, n), length_of(grid, 1, n)
        cells, busy = space[rows + columns :], space[: rows + columns]
        space[: rows + columns + rows * columns] = 0
        for way in range(2):
            own = links[way][grid.sides[1 - way].starts[n] : grid.sides[1 - way].starts[n + 1]]
            for k in range(len(own)):
                if own[k] >= 0:
                    cells[k * columns + own[k] if way else own[k] * columns + k] |= 1 << way
        for i in range(rows):
            for j in range(columns):
                if taken >> cells[i * columns + j] & 1:
                    cells[i * columns + j], busy[i], busy[rows + j] = _CHOSEN, 1, 1
        if grow:
            _grow(cells, busy, rows, columns)
        count = starts[n]
        for i in range(rows):
            for j in range(columns):
                if cells[i * columns + j] == _CHOSEN:
                    out[count, 0], out[count, 1], count = i, j, count + 1
        starts[n + 1] = count


@kernel
def _grow(cells: Array, busy: Array, rows: int, columns: int) -> None:
    grown = True
    while grown:
        grown = False
        for cell in range(rows * columns):
            if cells[cell] == _CHOSEN:
                for down, across in _NEIGHBOURS:
                    i, j = cell // columns + down, cell % columns + across
                    inside = 0 <= i < rows and 0 <= j < columns
                    if inside and cells[i * columns + j] & 3 and not (busy[i] and busy[rows + j]):
                        cells[i * columns + j], busy[i], busy[rows + j], grown = _CHOSEN, 1, 1, True
    for way in range(2):
        for i in range(rows):
            for j in range(0 if busy[i] else columns):
                if cells[i * columns + j] >> way & 1 and not busy[i] and not busy[rows + j]:
                    cells[i * columns + j], busy[i], busy[rows + j] = _CHOSEN, 1, 1
