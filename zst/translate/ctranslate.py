"""Decoding on CTranslate2, where a mask is a vocabulary map that shrinks the output layer."""

import os
import tempfile
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from zst.errors import ZstError
from zst.model_folder import EXPORT, IMPORTED, WEIGHTS, ModelFolder
from zst.neural.export import export
from zst.neural.hypotheses import Hypothesis, length_classes
from zst.neural.settings import Architecture
from zst.translate.backend import Request
from zst.translate.export_mask import exported_names, vocabulary_map
from zst.vocab.tokenizer import BOS, UNK

_BATCH_PIECES = {"cpu": 2048, "cuda": 65536}  # source pieces times the beam
# Each mask needs a translator, with its own copy of the weights. The least recently used one makes room.
_RESIDENT_BYTES, _MOST_RESIDENT = 2 << 30, 8


class CTranslate2Backend:
    def __init__(
        self, model: ModelFolder, pieces: Sequence[str], device: str, jobs: int, compute_type: str
    ) -> None:
        if device != "cpu" and ctranslate2.get_cuda_device_count():
            device = "cuda"
        elif device == "cuda":
            raise ZstError("CTranslate2 finds no CUDA device. Pass --device cpu.")
        self._device, self._jobs = "cpu" if device == "auto" else device, jobs
        if compute_type not in ctranslate2.get_supported_compute_types(self._device) | {"auto"}:
            raise ZstError(f"this {self._device} cannot compute in {compute_type}. Drop --compute-type.")
        self._compute_type = compute_type
        self._folder = model.path / EXPORT if (model.path / EXPORT).exists() else self._export(model)
        self._names = exported_names(model, pieces)
        self._ids = {name: number for number, name in enumerate(self._names)}
        own = model.configuration
        if model.kind == IMPORTED:
            specials, self._has_start = (
                {own["start"], own["unknown"]} - {own["end"]},
                own["start"] is not None,
            )
        else:
            specials, self._has_start = {UNK, BOS}, own["architecture"]["tags"] == "t-enc"
        self._specials = [self._names[piece] for piece in specials - {None}]
        self._translators: OrderedDict[bytes, Any] = OrderedDict()
        size = (self._folder / "model.bin").stat().st_size
        self._most = min(max(_RESIDENT_BYTES // size, 1), _MOST_RESIDENT)

    def search(self, request: Request) -> list[list[Hypothesis]]:
        translator, strategy = self._translator(request.allowed), request.strategy
        prefix = [self._names[piece] for piece in request.frames[0].prefix]
        forced = len(prefix) * self._has_start  # else the prefix is the start, and no part of the output
        framed = [
            [self._names[piece] for piece in (*before, *ids, *after)]
            for (before, after, _), ids in zip(request.frames, request.sources.lists(), strict=True)
        ]
        pending: list[tuple[int, Any]] = []
        most = _BATCH_PIECES[self._device] // strategy.beam
        # The longest go first, so that no thread is left alone with one at the end.
        for batch, limit in reversed(list(length_classes(request.sources.lengths, most))):
            results = translator.translate_batch(
                [framed[number] for number in batch],
                [prefix] * len(batch) if prefix else None,
                asynchronous=True,
                beam_size=strategy.beam,
                num_hypotheses=strategy.nbest,
                length_penalty=strategy.length_penalty,
                no_repeat_ngram_size=strategy.no_repeat,
                max_decoding_length=limit + forced,
                min_decoding_length=1 + forced,
                return_scores=True,
                use_vmap=True,
                # A map always lets the specials and the prefix through.
                suppress_sequences=[[name] for name in (*self._specials, *prefix)],
            )
            pending += zip(batch.tolist(), results, strict=True)
        found: list[list[Hypothesis]] = [[] for _ in framed]
        for place, future in pending:
            result = future.result()
            for pieces, score in zip(result.hypotheses, result.scores, strict=True):
                found[place].append(Hypothesis([self._ids[name] for name in pieces[forced:]], score))
        return found

    def _translator(self, allowed: np.ndarray) -> Any:
        key = allowed.tobytes()
        if key not in self._translators:
            if len(self._translators) == self._most:
                self._translators.popitem(last=False)
            self._translators[key] = self._load(allowed)
        self._translators.move_to_end(key)
        return self._translators[key]

    def _load(self, ids: np.ndarray) -> Any:
        with tempfile.TemporaryDirectory(prefix="zst-") as view:
            for file in self._folder.iterdir():
                Path(view, file.name).symlink_to(file.resolve())
            Path(view, "vmap.txt").unlink(missing_ok=True)
            Path(view, "vmap.txt").write_bytes(vocabulary_map(self._names, ids))
            try:
                return ctranslate2.Translator(
                    view,
                    self._device,
                    compute_type=self._compute_type,
                    inter_threads=self._jobs,
                    intra_threads=1,
                    max_queued_batches=-1,
                )
            except (RuntimeError, ValueError) as error:
                raise ZstError(f"CTranslate2 cannot load {self._folder}: {error}") from None

    def _export(self, model: ModelFolder) -> Path:
        """Make the export that training could not. A folder that is read-only stays as it is."""
        parent = model.path if os.access(model.path, os.W_OK) else None
        self._scratch = tempfile.TemporaryDirectory(prefix=".export-", dir=parent)
        made = Path(self._scratch.name, EXPORT)
        export(Architecture(**model.configuration["architecture"]), model.path / WEIGHTS, made)
        with suppress(OSError):  # read-only, or another process was first
            made = made.rename(model.path / EXPORT)
        return made
