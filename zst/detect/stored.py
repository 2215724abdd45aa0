"""Arrays that are slow to make, kept in the user's cache."""

import io
import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from zst.files import cached

_MAKERS = ("characters.py", "tables.py", "kernels/__init__.py")  # a change to these outdates the arrays


def stored_arrays(name: str, make: Callable[[], Sequence[np.ndarray]]) -> list[np.ndarray]:
    def build() -> memoryview:
        stream = io.BytesIO()
        for array in make():
            np.save(stream, array)
        return stream.getbuffer()

    checksum = zlib.crc32(b"".join((Path(__file__).parent / maker).read_bytes() for maker in _MAKERS))
    arrays = []
    # Read and not mapped: numpy's own memory has huge pages, which random access needs.
    with cached(f"{name}-{checksum:08x}.npy", build).open("rb") as stream:
        while stream.tell() < os.fstat(stream.fileno()).st_size:
            arrays.append(np.load(stream))
    return arrays
