"""The corpus as piece ids in memory-mapped files, with its rows grouped by direction."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zst import languages
from zst.corpus import Corpus
from zst.errors import ZstError
from zst.files import whole_file, write_whole
from zst.languages import Direction
from zst.neural.settings import MAX_PIECES
from zst.vocab.tokenizer import Sentences, Tokenizer

log = logging.getLogger(__name__)

# Where each of a row's two sides lies in the file of pieces.
_ROW = np.dtype([("start", np.int64, 2), ("length", np.int16, 2)])
_HELD_OUT_ROWS = 500


class Group(NamedTuple):
    """The rows of one direction. `held` of them, evenly spaced, are kept for validation."""

    direction: Direction
    first: int
    size: int
    pieces: tuple[int, int]  # on each side, with end marks
    held: int


@dataclass(frozen=True)
class EncodedCorpus:
    ids: np.ndarray
    rows: np.ndarray
    groups: list[Group]
    longest: int

    def sentences(self, rows: np.ndarray, side: np.ndarray) -> Sentences:
        """For each of `rows`, its source (0) or target (1)."""
        records, each = self.rows[rows], np.arange(len(rows))
        starts, lengths = records["start"][each, side], records["length"][each, side].astype(np.int64)
        return Sentences(self.ids, starts, lengths)

    def training_rows(self, group: Group, numbers: np.ndarray) -> np.ndarray:
        """The rows at places `numbers` among those of the group that are not held out."""
        if group.held:
            numbers = numbers + np.minimum(numbers // (group.size // group.held - 1) + 1, group.held)
        return group.first + numbers

    def held_rows(self, group: Group) -> np.ndarray:
        return group.first + np.arange(group.held) * (group.size // max(group.held, 1))


def encode_corpus(corpus: Corpus, tokenizer: Tokenizer, folder: Path, hold_out: bool) -> None:
    known = {code: languages.choose(code, tokenizer.tags, "the vocabulary") for code in corpus.languages}
    firsts = np.cumsum([0, *corpus.sizes.values()])[:-1]
    sizes = np.zeros(len(firsts), np.int64)
    pieces = np.zeros((len(firsts), 2), np.int64)
    dtype = np.min_scalar_type(len(tokenizer.pieces))
    longest = written = 0
    with whole_file(folder / "pieces.bin") as piece_file, whole_file(folder / "rows.bin") as row_file:
        for pair in corpus.pairs():
            owners = pair[0].language_ids
            rows = np.zeros(len(owners), _ROW)
            for column, side in enumerate(pair):
                ids, starts, lengths = tokenizer.encode_lines(side.text)
                piece_file.write(ids.astype(dtype).tobytes())
                rows["start"][:, column] = written + starts
                rows["length"][:, column] = np.minimum(lengths, MAX_PIECES + 1)
                written += len(ids)
            usable = np.flatnonzero(((rows["length"] > 0) & (rows["length"] <= MAX_PIECES)).all(1))
            usable = usable[np.argsort(owners[usable], kind="stable")]
            present, cuts = np.unique(owners[usable], return_index=True)
            for owner, part in zip(present, np.split(rows[usable], cuts[1:]), strict=False):
                row_file.seek(int(firsts[owner] + sizes[owner]) * _ROW.itemsize)
                row_file.write(part.tobytes())
                sizes[owner] += len(part)
                pieces[owner] += part["length"].sum(0) + len(part)
                longest = max(longest, int(part["length"].max()))
    if not sizes.any():
        raise ZstError(
            f"no row has text on both sides, of at most {MAX_PIECES} pieces each. Check the corpus."
        )
    if left_out := sum(corpus.sizes.values()) - sizes.sum():
        log.warning("left out %d rows with an empty side or more than %d pieces", left_out, MAX_PIECES)
    held = np.minimum(sizes // 20, -(-_HELD_OUT_ROWS // len(sizes))) * hold_out
    groups = [
        ((known[direction.src], known[direction.tgt]), *figures)
        for direction, *figures in zip(
            corpus.sizes, *(array.tolist() for array in (firsts, sizes, pieces, held)), strict=True
        )
        if figures[1]
    ]
    index = {"dtype": dtype.name, "groups": groups, "longest": longest}
    write_whole(folder / "corpus.json", json.dumps(index).encode())


def open_corpus(folder: Path) -> EncodedCorpus:
    index = json.loads((folder / "corpus.json").read_bytes())
    return EncodedCorpus(
        np.memmap(folder / "pieces.bin", index["dtype"], "r"),
        np.memmap(folder / "rows.bin", _ROW, "r"),
        [Group(Direction(*codes), *figures) for codes, *figures in index["groups"]],
        index["longest"],
    )
