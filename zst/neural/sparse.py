"""The little sparse algebra that kinship needs."""

from typing import NamedTuple

import numpy as np
import safetensors.numpy

from zst.smt.index import places_of


class Sparse(NamedTuple):
    """A matrix as its entries, in order of rows."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def sum(cls, *parts: tuple[np.ndarray, np.ndarray, np.ndarray]) -> "Sparse":
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        keys, places = np.unique(rows.astype(np.int64) << 32 | columns, return_inverse=True)
        return cls(keys >> 32, keys & 0xFFFFFFFF, np.bincount(places, values))

    def times(self, factor: float | np.ndarray) -> "Sparse":
        return self._replace(values=self.values * factor)

    def where(self, kept: np.ndarray) -> "Sparse":
        return Sparse(*(array[kept] for array in self))

    def transposed(self) -> "Sparse":
        return Sparse.sum((self.columns, self.rows, self.values))

    def squared(self) -> "Sparse":
        firsts, lasts = (np.searchsorted(self.rows, self.columns, side) for side in ("left", "right"))
        rows, values = (array.repeat(lasts - firsts) for array in (self.rows, self.values))
        onward = places_of(firsts, lasts - firsts)
        return Sparse.sum((rows, self.columns[onward], values * self.values[onward]))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(self._asdict())
