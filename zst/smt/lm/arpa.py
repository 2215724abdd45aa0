"""The ARPA format."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from zst.errors import ZstError
from zst.lines import Spans, read_blocks
from zst.smt.index import Index
from zst.smt.lm.ngrams import MARKS, Grams
from zst.smt.lm.words import Words, hashes_for, split

_REMEDY = "Write the model again with zst build-lm."
_ABSENT = -100.0  # the log of a mark that a model lacks, as in KenLM
_LINES_AT_ONCE = 1 << 16
_LONGEST_NUMBER = 32


def arpa_text(orders: Sequence[Grams], words: Sequence[bytes]) -> Iterator[bytes]:
    yield b"\\data\\\n" + b"".join(
        b"ngram %d=%d\n" % (n, len(grams.words)) for n, grams in enumerate(orders, 1)
    )
    names = np.array(words, object)
    for n, grams in enumerate(orders, 1):
        yield b"\n\\%d-grams:\n" % n
        form = b"%.7g\t" + b" ".join([b"%s"] * n) + (b"\t%.7g\n" if n < len(orders) else b"\n")
        for start in range(0, len(grams.words), _LINES_AT_ONCE):
            own = places = np.arange(start, min(start + _LINES_AT_ONCE, len(grams.words)))
            fields = np.empty((len(own), n + 2), object)
            fields[:, 0], fields[:, -1] = grams.logs[own], grams.weights[own]
            for column in range(n, 0, -1):
                fields[:, column], places = (
                    names[orders[column - 1].words[places]],
                    orders[column - 1].prefixes[places],
                )
            yield form * len(own) % tuple(fields[:, : n + 1 + (n < len(orders))].ravel().tolist())
    yield b"\n\\end\\\n"


def read_arpa(path: Path) -> tuple[list[Grams], Index]:
    """The orders, and the numbers of the words by their hashes."""
    data = b"".join(block.data for block in read_blocks([path]))
    if not (
        header := re.search(rb"^\\data\\\s*\n((?:[ \t]*ngram +\d+ *= *\d{1,12}\s*\n)+)", data, re.MULTILINE)
    ):
        raise ZstError(f"{path}:1: not an ARPA file: it has no \\data\\ section. {_REMEDY}")
    sizes = list(map(int, re.findall(rb"= *(\d+)", header[1])))
    indexes: list[Index] = []
    vocabulary, orders, place = Index(hashes_for(MARKS)), [], header.end() - 1
    for n, size in enumerate(sizes, 1):
        opening = data.find(b"\n\\%d-grams:" % n, place)
        start, place = data.find(b"\n", opening + 1) + 1, data.find(b"\n\\", opening + 1)
        if opening < 0 or place < 0:
            raise ZstError(f"{path}: truncated in the {n}-grams. {_REMEDY}")
        try:
            orders.append(_read_order(split(data[start : place + 1]), n, size, vocabulary, indexes))
        except _Fault as fault:
            line = data.count(b"\n", 0, start) + 1 + fault.args[0]
            raise ZstError(f"{path}:{line}: {fault.args[1]}. {_REMEDY}") from None
    if not data.startswith(b"\n\\end\\", place):
        raise ZstError(f"{path}: expected \\end\\ after the {len(sizes)}-grams. {_REMEDY}")
    return orders, vocabulary


class _Fault(Exception):
    """A line of the section, from 0, and what is wrong with it."""


def _read_order(section: Words, n: int, size: int, vocabulary: Index, indexes: list[Index]) -> Grams:
    """Adds the words of order 1 to `vocabulary`, and the index of a higher one to `indexes`."""
    lines = np.flatnonzero(np.diff(section.firsts))
    firsts, counts = section.firsts[lines], np.diff(section.firsts)[lines]

    def require(holds: np.ndarray, fault: str) -> None:
        if not holds.all():
            raise _Fault(lines[holds.argmin()], fault)

    require((counts == n + 1) | (counts == n + 2), f"expected a number, {n} words and perhaps a number")
    if len(lines) != size:
        raise _Fault(-1, f"{len(lines)} {n}-grams, where the header has {size}")
    logs, weights = _numbers(section.spans.take(firsts)), np.zeros(size, np.float32)
    weights[counts > n + 1] = _numbers(section.spans.take(firsts[counts > n + 1] + n + 1))
    require((logs < np.inf) & np.isfinite(weights), "a field is not a number")
    if n == 1:
        words = vocabulary.add(section.hashes[firsts + 1])
        require(np.bincount(words)[words] == 1, "the word comes twice")
        every = np.arange(len(vocabulary), dtype=np.int32)
        grams = Grams(
            0 * every, every, np.full(len(every), _ABSENT, np.float32), np.zeros(len(every), np.float32)
        )
        grams.logs[words], grams.weights[words] = logs, weights
        return grams
    prefixes, *middle, words = (
        vocabulary.find(section.hashes[firsts + column]) for column in range(1, n + 1)
    )
    for index, own in zip(indexes, middle, strict=True):
        prefixes = index.find(prefixes.astype(np.int64) << 32 | own)
    require((prefixes >= 0) & (words >= 0), "the lower orders lack its last word, or the words before it")
    indexes.append(Index())
    require(
        indexes[-1].add(prefixes.astype(np.int64) << 32 | words) == np.arange(size), "the n-gram comes twice"
    )
    return Grams(prefixes, words, logs, weights)


def _numbers(fields: Spans) -> np.ndarray:
    """NaN for a field that is not one."""
    sizes = fields.ends - fields.starts
    width = min(int(sizes.max(initial=1)), _LONGEST_NUMBER)
    padded = np.concatenate([fields.data, np.zeros(width, np.uint8)])
    letters = np.lib.stride_tricks.sliding_window_view(padded, width)[fields.starts]
    texts = (letters * (np.arange(width, dtype=np.uint8) < sizes[:, None])).view(f"S{width}").ravel()
    with np.errstate(over="ignore"):
        try:
            return np.where(sizes > width, np.nan, texts.astype(np.float32))
        except ValueError:
            return np.array(
                [float(t) if re.fullmatch(rb"-?\d+(\.\d*)?(e-?\d+)?", t) else np.nan for t in texts]
            )
