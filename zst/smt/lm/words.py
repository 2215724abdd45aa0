"""Lines split at white space, without a Python loop over their words."""

from typing import NamedTuple

import numpy as np

from zst.lines import Spans
from zst.native import Kernel
from zst.smt.index import hashes_of

_split_words = Kernel("zst.smt.kernels.hashing", "split_words")


class Words(NamedTuple):
    spans: Spans
    hashes: np.ndarray
    firsts: np.ndarray  # of each line, and one more


def split(lines: bytes) -> Words:
    data = np.frombuffer(lines, np.uint8)
    starts, ends, hashes = np.empty((3, len(data) // 2 + 1), np.int64)
    firsts = np.empty(lines.count(b"\n") + 1, np.int64)
    _split_words(data, starts, ends, hashes, firsts)
    return Words(Spans(data, starts[: firsts[-1]], ends[: firsts[-1]]), hashes[: firsts[-1]], firsts)


def split_text(lines: bytes) -> Words:
    """ARPA has no way to tell the text <s> from the mark, so the text is spelt &lt;s&gt; there."""
    return split(
        lines.replace(b"<s>", b"&lt;s&gt;").replace(b"</s>", b"&lt;/s&gt;") if b"s>" in lines else lines
    )


def hashes_for(words: tuple[str, ...]) -> np.ndarray:
    return hashes_of(*Spans.of(words))
