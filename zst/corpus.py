"""A corpus kept in a temporary file, for work that reads a stream more than once."""

import hashlib
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zst.languages import Direction
from zst.rows import REF, SRC, Rows


class Side(NamedTuple):
    """Texts, each ending with LF, and each text's index into `languages`."""

    languages: list[str]
    language_ids: np.ndarray
    text: bytes


def side_of(rows: Rows, column: int) -> Side:
    names = [direction.src if column == SRC else direction.tgt for direction in rows.directions]
    return Side(names, rows.direction_ids, b"\n".join([*rows.column(column).raw(), b""]))


class Corpus:
    def __init__(self, blocks: Iterable[Rows], folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed by `close`)
        self._chunks = 0
        self.sizes: dict[Direction, int] = {}  # rows in each direction
        places: dict[Direction, int] = {}
        hashes = [hashlib.sha256() for _ in range(3)]  # one a column, so that block cuts leave no trace
        for rows in filter(len, blocks):
            for direction, size in zip(rows.directions, np.bincount(rows.direction_ids), strict=True):
                places.setdefault(direction, len(places))
                self.sizes[direction] = self.sizes.get(direction, 0) + int(size)
            names = np.array([zlib.crc32(str(direction).encode()) for direction in rows.directions])
            texts = side_of(rows, SRC).text, side_of(rows, REF).text
            for running, data in zip(hashes, (names[rows.direction_ids].tobytes(), *texts), strict=True):
                running.update(data)
            ids = np.array([places[direction] for direction in rows.directions])[rows.direction_ids]
            for array in (ids, *(np.frombuffer(text, np.uint8) for text in texts)):
                np.save(self._file, array)
            self._chunks += 1
        self.digest = hashlib.sha256(b"".join(running.digest() for running in hashes)).hexdigest()

    @property
    def languages(self) -> list[str]:
        return sorted({language for direction in self.sizes for language in direction})

    def pairs(self) -> Iterator[tuple[Side, Side]]:
        """Source and target sides, a chunk at a time. Their ids also index the directions in `sizes`."""
        sources, targets = [d.src for d in self.sizes], [d.tgt for d in self.sizes]
        self._file.seek(0)
        for _ in range(self._chunks):
            ids, src, tgt = (np.load(self._file) for _ in range(3))
            yield Side(sources, ids, src.tobytes()), Side(targets, ids, tgt.tobytes())

    def sides(self) -> Iterator[Side]:
        for pair in self.pairs():
            yield from pair

    def close(self) -> None:
        self._file.close()
