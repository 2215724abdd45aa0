"""The vocabulary file: every piece in id order, with its count in each language."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.lines import read_lines
from zst.vocab.tokenizer import SPECIALS

FORMAT_VERSION = 1
_MAGIC = "#zst-vocab"
_REMEDY = "Write it again with zst build-vocab."


@dataclass(frozen=True)
class Vocabulary:
    pieces: list[str]
    languages: list[str]
    counts: np.ndarray  # [piece, language]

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
    lines = [line.decode().rstrip("\t") for line in read_lines(path)]
    while lines and not lines[-1].strip():
        lines.pop()
    opening = lines[0].split("\t") if len(lines) > 1 else []
    if len(opening) != 3 or opening[0] != _MAGIC or not all(map(str.isdecimal, opening[1:])):
        raise ZstError(f"{path}:1: not a zst vocabulary. {_REMEDY}")
    if int(opening[1]) > FORMAT_VERSION:
        raise ZstError(f"{path}:1: the vocabulary has the newer format {opening[1]}. Upgrade zst.")
    if int(opening[2]) != len(lines) - 2:
        raise ZstError(f"{path}: truncated or edited: {len(lines) - 2} pieces of {opening[2]}. {_REMEDY}")
    codes = [languages.parse(code) or "" for code in lines[1].split("\t")[1:]]
    if not codes or not all(codes):
        raise ZstError(f"{path}:2: expected the word piece, then language codes. {_REMEDY}")
    places: dict[str, int] = {}
    counts = np.zeros((len(lines) - 2, len(codes)), np.int64)
    for number, line in enumerate(lines[2:]):
        piece, *fields = line.split("\t")
        try:
            if len(fields) != len(codes) or not piece or "\0" in piece or piece in places:
                raise ValueError
            counts[number] = fields
        except (ValueError, OverflowError):
            raise ZstError(
                f"{path}:{number + 3}: expected a new piece and {len(codes)} counts. {_REMEDY}"
            ) from None
        places[piece] = number
    if tuple(places)[: len(SPECIALS)] != SPECIALS:
        raise ZstError(f"{path}:3: the first pieces must be {' '.join(SPECIALS)}. {_REMEDY}")
    return Vocabulary(list(places), codes, counts)
