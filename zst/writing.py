"""Lines written byte for byte, with columns added, and without a Python loop over them."""

from collections.abc import Iterable

import numpy as np

from zst.lines import Spans
from zst.native import Kernel

_splice = Kernel("zst.native.splice", "splice")


class Suffixes:
    """The values that added columns can take."""

    def __init__(self, values: Iterable[str]) -> None:
        self._spans = Spans.of(f"\t{value}" for value in values)

    def append(self, lines: Spans, ids: np.ndarray) -> memoryview:
        """Line i, then the values at `ids[i]`, each after a tab, then LF."""
        sizes = self._spans.ends - self._spans.starts
        out = np.empty((lines.ends - lines.starts).sum() + sizes[ids].sum() + len(ids), np.uint8)
        _splice(lines, self._spans, np.ascontiguousarray(ids, np.int64), out)
        return out.data


def joined(lines: Spans) -> memoryview:
    return Suffixes([]).append(lines, np.empty((len(lines.starts), 0), np.int64))
