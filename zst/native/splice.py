"""The kernel behind `zst.writing`."""

from typing import Any

import numpy as np

from zst.native.compiler import inlined, kernel


@kernel
def splice(lines: Any, suffixes: Any, ids: np.ndarray, out: np.ndarray) -> None:
    """Write each of the spans `lines`, then the spans `suffixes` at ids[line], then LF."""
    at = 0
    for i in range(len(lines.starts)):
        at += _put(lines.data[lines.starts[i] : lines.ends[i]], out[at:])
        for n in range(ids.shape[1]):
            at += _put(suffixes.data[suffixes.starts[ids[i, n]] : suffixes.ends[ids[i, n]]], out[at:])
        out[at] = 10
        at += 1


@inlined
def _put(text: np.ndarray, out: np.ndarray) -> int:
    for n in range(len(text)):
        out[n] = text[n]
    return len(text)
