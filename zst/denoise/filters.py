"""The optional checks: lengths, overlap with a test set, and duplicates."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zst.detect.characters import characters
from zst.lines import Spans, read_blocks
from zst.native import Kernel
from zst.rows import REF, SRC, Rows, opens_with_direction

_measure = Kernel("zst.detect.kernels.letters", "measure")
_fingerprint = Kernel("zst.detect.kernels.letters", "fingerprint")
_insert = Kernel("zst.denoise.hash_set", "insert")


def lengths(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """[side, row]: characters, and widths that are comparable between scripts."""
    counted, widths = np.empty((2, 2, len(rows)), np.int64)
    for side, column in enumerate((SRC, REF)):
        _measure(rows.column(column), characters(), counted[side], widths[side])
    return counted, widths


class TestSet:
    """Every field of some files, compared on letters and digits alone and in lower case."""

    def __init__(self, paths: Sequence[Path]) -> None:
        found = [np.zeros(0, np.uint64)]
        for block in read_blocks(paths):
            lines = block.lines.texts()
            fields = (line.split("\t") for line in lines)
            texts = [
                text
                for own in fields
                for text in (own[2:] if opens_with_direction(own) else [*own, " ".join(own)])
            ]
            found.append(_loose(Spans.of(texts)))
        self._hashes = np.setdiff1d(np.concatenate(found), _loose(Spans.of([""])))

    def overlaps(self, rows: Rows) -> np.ndarray:
        hashes = np.stack([_loose(rows.column(column)) for column in (SRC, REF)])
        if not len(self._hashes):
            return np.zeros(len(rows), bool)
        return (self._hashes.take(np.searchsorted(self._hashes, hashes), mode="clip") == hashes).any(0)


def pair_hashes(rows: Rows) -> np.ndarray:
    """64 bits for each row's direction, source and target."""
    seeds = np.array([zlib.crc32(str(direction).encode()) << 32 for direction in rows.directions], np.uint64)
    hashes = seeds[rows.direction_ids]
    for column in (SRC, REF):
        _fingerprint(rows.column(column), characters(), False, hashes)
    return hashes


class Seen:
    """A set of hashes. It grows a shard at a time, so that it never needs twice its memory."""

    def __init__(self) -> None:
        self._shards = [np.zeros(64, np.uint64) for _ in range(16)]
        self._sizes = [0] * 16

    def add(self, hashes: np.ndarray) -> np.ndarray:
        """Which of them were there already, or come earlier among them."""
        repeated = np.zeros(len(hashes), bool)
        for number, shard in enumerate(self._shards):
            members = np.flatnonzero(hashes % 16 == number)
            if (needed := self._sizes[number] + len(members)) > 0.8 * len(shard):
                old, shard = shard[shard != 0], np.zeros(int(needed / 0.55), np.uint64)
                _insert(shard, old, np.empty(len(old), bool))
            found = np.empty(len(members), bool)
            _insert(shard, hashes[members] | np.uint64(1), found)
            self._shards[number], repeated[members] = shard, found
            self._sizes[number] += len(members) - int(found.sum())
        return repeated


def _loose(texts: Spans) -> np.ndarray:
    hashes = np.zeros(len(texts.starts), np.uint64)
    _fingerprint(texts, characters(), True, hashes)
    return hashes
