"""The two decoders for a trained Transformer, behind one interface."""

import os
import shutil
import tempfile
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from zst.errors import ZstError
from zst.model_folder import EXPORT, WEIGHTS, ModelFolder
from zst.neural.export import export
from zst.neural.hypotheses import Hypothesis, length_classes
from zst.neural.settings import Architecture
from zst.vocab.tokenizer import BOS, EOS, UNK, Sentences

_BATCH_PIECES = 4096  # source pieces times the beam
_RESIDENT_BYTES = 2 << 30  # of weights, over all of CTranslate2's translators


@dataclass(frozen=True)
class Request:
    """Sources that share one target language, and so one mask."""

    sources: Sentences
    tags: np.ndarray  # [source, 2]: the ids of its own language's tag and the target's
    allowed: np.ndarray
    beam: int
    nbest: int


class Backend(Protocol):
    def search(self, request: Request) -> list[list[Hypothesis]]:
        """For each source its hypotheses, best first."""


class TorchBackend:
    def __init__(self, model: ModelFolder, pieces: int, device: str, jobs: int) -> None:
        from zst.neural.machine import choose_device
        from zst.neural.transformer import Transformer
        from zst.neural.weights import load_tensors

        self._model = Transformer(Architecture(**model.configuration["architecture"]), pieces).eval()
        self._model.load_state_dict(load_tensors(model.path / WEIGHTS)[0])
        self._model.to(choose_device(device, jobs))

    def search(self, request: Request) -> list[list[Hypothesis]]:
        from zst.neural.search import search

        return search(self._model, request.sources, request.tags, request.allowed, request.beam)


class CTranslate2Backend:
    def __init__(self, model: ModelFolder, pieces: int, device: str, jobs: int, compute_type: str) -> None:
        import ctranslate2

        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise ZstError("CTranslate2 finds no CUDA device. Pass --device cpu.")
        self._shape = Architecture(**model.configuration["architecture"])
        self._files = _exported_files(model, self._shape, pieces)
        self._options = {
            "device": device,
            "compute_type": compute_type,
            "inter_threads": jobs,
            "intra_threads": 1,
        }
        # One translator a mask: one whose map changes can go on using the old one's ids.
        self._translators: OrderedDict[bytes, Any] = OrderedDict()
        self._most = max(_RESIDENT_BYTES // (2 * len(self._files["model.bin"])), 1)

    def search(self, request: Request) -> list[list[Hypothesis]]:
        translator = self._translator(request.allowed)
        in_encoder = self._shape.tags == "t-enc"
        pending: list[tuple[int, Any]] = []
        for batch, limit in length_classes(request.sources.lengths, _BATCH_PIECES // request.beam):
            tags, sources = request.tags[batch].tolist(), request.sources.take(batch).lists()
            results = translator.translate_batch(
                [
                    list(map(str, (tag[in_encoder], *ids, EOS)))
                    for tag, ids in zip(tags, sources, strict=True)
                ],
                None if in_encoder else [[str(tag[1])] for tag in tags],
                asynchronous=True,
                beam_size=request.beam,
                num_hypotheses=request.nbest,
                max_decoding_length=limit,
                min_decoding_length=1,
                return_scores=True,
                use_vmap=True,
                # A map always lets the specials and the prefix through.
                suppress_sequences=[[str(piece)] for piece in (UNK, BOS, tags[0][1])],
            )
            pending += zip(batch.tolist(), results, strict=True)
        found: list[list[Hypothesis]] = [[] for _ in request.tags]
        for place, future in pending:
            result = future.result()
            for pieces, score in zip(result.hypotheses, result.scores, strict=True):
                found[place].append(Hypothesis(list(map(int, pieces)), score))
        return found

    def _translator(self, allowed: np.ndarray) -> Any:
        import ctranslate2

        key = allowed.tobytes()
        if key not in self._translators:
            if len(self._translators) == self._most:
                self._translators.popitem(last=False)
            vocabulary_map = b"\t" + " ".join(map(str, allowed.tolist())).encode() + b"\n"
            try:
                self._translators[key] = ctranslate2.Translator(
                    "zst", files={**self._files, "vmap.txt": vocabulary_map}, **self._options
                )
            except (RuntimeError, ValueError) as error:
                raise ZstError(f"CTranslate2 cannot load the model: {error}") from None
        self._translators.move_to_end(key)
        return self._translators[key]


def _exported_files(model: ModelFolder, shape: Architecture, pieces: int) -> dict[str, bytes]:
    """The export, made now if training could not make it. A folder that is read-only stays as it is."""
    folder = model.path / EXPORT
    if folder.exists():
        return {file.name: file.read_bytes() for file in folder.iterdir()}
    scratch = Path(
        tempfile.mkdtemp(prefix=".export-", dir=model.path if os.access(model.path, os.W_OK) else None)
    )
    try:
        export(shape, pieces, model.path / WEIGHTS, scratch / EXPORT)
        files = {file.name: file.read_bytes() for file in (scratch / EXPORT).iterdir()}
        with suppress(OSError):  # read-only, or another process was first
            (scratch / EXPORT).rename(folder)
        return files
    finally:
        shutil.rmtree(scratch)
