"""The vocabulary file: every piece in id order, with its count in each language."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.lines import read_blocks

FORMAT_VERSION = 1
_MAGIC = "#zst-vocab"
_REMEDY = "Write it again with zst build-vocab."


@dataclass(frozen=True)
class Vocabulary:
    pieces: list[str]
    languages: list[str]
    counts: np.ndarray  # [piece, language]

    def rates(self) -> np.ndarray:
        """[piece, language]: the piece's share of that language's text."""
        return self.counts / np.maximum(self.counts.sum(0), 1)

    def recounted(self, other: "Vocabulary") -> "Vocabulary":
        """`other`, which must count the same pieces."""
        if other.pieces != self.pieces:
            raise ZstError(
                "--vocab belongs to another model: its pieces differ. Count with zst build-vocab -m MODEL."
            )
        return other

    def to_bytes(self) -> bytes:
        lines: list[list] = [[_MAGIC, FORMAT_VERSION, len(self.pieces)], ["piece", *self.languages]]
        lines += [[piece, *counts] for piece, counts in zip(self.pieces, self.counts.tolist(), strict=True)]
        return "".join("\t".join(map(str, line)) + "\n" for line in lines).encode()


def read_vocabulary(path: Path) -> Vocabulary:
    lines = [
        line.rstrip("\t") for block in read_blocks([path]) for line in block.data.decode().split("\n")[:-1]
    ]
    while lines and not lines[-1].strip():
        lines.pop()
    opening = lines[0].split("\t") if len(lines) > 2 else []
    if len(opening) != 3 or opening[0] != _MAGIC or not all(map(str.isdecimal, opening[1:])):
        raise ZstError(f"{path}:1: not a zst vocabulary. {_REMEDY}")
    if int(opening[1]) > FORMAT_VERSION:
        raise ZstError(f"{path}:1: the vocabulary has the newer format {opening[1]}. Upgrade zst.")
    if int(opening[2]) != len(lines) - 2:
        raise ZstError(f"{path}: truncated or edited: {len(lines) - 2} pieces of {opening[2]}. {_REMEDY}")
    codes = [languages.parse(code) or "" for code in lines[1].split("\t")[1:]]
    if not all(codes):
        raise ZstError(f"{path}:2: expected the word piece, then language codes. {_REMEDY}")
    pieces, _, figures = zip(*(line.partition("\t") for line in lines[2:]), strict=True)
    if len(set(pieces)) == len(pieces) and all(pieces) and "\0" not in "".join(pieces):
        with suppress(ValueError):
            return Vocabulary(list(pieces), codes, _counts(figures, len(codes)))
    earlier = {""}
    for piece, own in zip(pieces, figures, strict=True):
        try:
            _counts([own], len(codes))
        except ValueError:
            break
        if piece in earlier or "\0" in piece:
            break
        earlier.add(piece)
    raise ZstError(f"{path}:{len(earlier) + 2}: expected a new piece and {len(codes)} counts. {_REMEDY}")


def _counts(lines: Sequence[str], width: int) -> np.ndarray:
    if not width and not any(lines):
        return np.zeros((len(lines), 0), np.int64)
    if not all(lines):
        raise ValueError
    counts = np.loadtxt(lines, np.int64, comments=None, delimiter="\t", ndmin=2)
    if counts.shape != (len(lines), width) or not 0 <= counts.min() <= counts.max() < 2**44:
        raise ValueError
    return counts
