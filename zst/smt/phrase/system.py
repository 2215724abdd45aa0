"""One direction's model, and its files."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from zst.errors import ZstError
from zst.files import write_whole
from zst.languages import Direction
from zst.smt.lm.ngrams import Grams
from zst.smt.phrase.table import Table


@dataclass
class System:
    source_words: list[str]  # as keys
    target_words: list[str]  # the marks, then tokens
    capitals: bool  # whether the target's sentences open with one
    table: Table
    language_models: list[list[Grams]]  # by stream
    weights: np.ndarray
    distortion_limit: int

    def save(self, path: Path) -> None:
        notes = {
            name: getattr(self, name)
            for name in ("source_words", "target_words", "capitals", "distortion_limit")
        }
        notes["orders"] = list(map(len, self.language_models))
        arrays = self.table._asdict() | {"weights": self.weights}
        arrays["notes"] = np.frombuffer(json.dumps(notes).encode(), np.uint8)
        for stream, orders in enumerate(self.language_models):
            for n, grams in enumerate(orders, 1):
                arrays |= {f"lm{stream}.{n}.{name}": array for name, array in grams._asdict().items()}
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        write_whole(path, safetensors.numpy.save(arrays | {"checksum": np.array([_checksum(arrays)])}))


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    """The kernels trust every index in the arrays, so damage must not reach them."""
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def system_file(direction: Direction) -> str:
    return f"{direction.src}.{direction.tgt}.safetensors"


def load_system(path: Path) -> System:
    try:
        arrays = safetensors.numpy.load_file(path)
        if arrays.pop("checksum") != _checksum(arrays):
            raise ValueError("its checksum differs")
        notes = json.loads(arrays["notes"].tobytes())
        models = [
            [
                Grams(*(arrays[f"lm{stream}.{n}.{name}"] for name in Grams._fields))
                for n in range(1, order + 1)
            ]
            for stream, order in enumerate(notes.pop("orders"))
        ]
        table = Table(*(arrays[name] for name in Table._fields))
        return System(table=table, language_models=models, weights=arrays["weights"], **notes)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise ZstError(f"{path} is damaged ({error}). Copy the model folder again.") from None
