"""Translation with a Transformer, trained here or imported: each text under its own target's mask."""

import importlib.util
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zst.errors import ZstError
from zst.languages import Direction, unspaced
from zst.model_folder import IMPORTED, ModelFolder
from zst.neural.hypotheses import Hypothesis, Strategy, length_limit
from zst.translate.backend import Backend, Request, TorchBackend
from zst.translate.decoding import Decoding, Translation
from zst.translate.framing import Frame, frame_of
from zst.translate.parts import Cutter
from zst.vocab.masks import Masks
from zst.vocab.tokenizer import Sentences
from zst.vocab.vocabulary import Vocabulary

BEAM = 5
_LEAST_PART = 32  # pieces that a model trained here is given whole
_NO_REPEAT = 3  # a translation that loops is made again, with no run of this many pieces twice


class NeuralEngine:
    def __init__(self, model: ModelFolder, decoding: Decoding, counts: Vocabulary | None) -> None:
        self._model, self._decoding = model, decoding
        self.masks = Masks(model, decoding.mask_rule, counts)
        self.tokenizer = self.masks.tokenizer
        self.unknown_characters = 0
        longest = max(model.configuration["longest_source"], _LEAST_PART * (model.kind != IMPORTED))
        self._cutter = Cutter(self.tokenizer.pieces, longest)
        self._frames: dict[Direction, Frame] = {}
        self._backend = _open_backend(model, self.tokenizer.pieces, decoding)

    def prepare(self, direction: Direction) -> None:
        if direction not in self._frames:
            self.masks[direction.tgt]
            self._frames[direction] = frame_of(self._model, self.tokenizer, direction)

    def translate(
        self, directions: Sequence[Direction], texts: Sequence[str], nbest: int
    ) -> list[list[Translation]]:
        encoded, unknown = self.tokenizer.encode_sources([text.replace("\n", " ") for text in texts])
        self.unknown_characters += unknown
        parts = [list(map(tuple, self._cutter.parts(ids))) for ids in encoded]
        wanted: dict[str, dict[tuple[Direction, tuple[int, ...]], None]] = {}  # a repeat is translated once
        for direction, own_parts in zip(directions, parts, strict=True):
            for part in own_parts:
                wanted.setdefault(direction.tgt, {})[direction, part] = None
        strategy = Strategy(max(self._decoding.beam or BEAM, nbest), nbest, self._decoding.length_penalty)
        found: dict[tuple[Direction, tuple[int, ...]], list[Hypothesis]] = {}
        for target, keys in wanted.items():
            sources, frames = Sentences.of([part for _, part in keys]), [self._frames[d] for d, _ in keys]
            request = Request(sources, frames, self.masks[target], strategy)
            found.update(zip(keys, self._search(request), strict=True))
        return [
            [self._join([found[direction, part] for part in own], rank, direction) for rank in range(nbest)]
            for direction, own in zip(directions, parts, strict=True)
        ]

    def _search(self, request: Request) -> list[list[Hypothesis]]:
        found, lengths = self._backend.search(request), request.sources.lengths.tolist()
        looping = [n for n, length in enumerate(lengths) if _loops(found[n][0].pieces, length)]
        if looping and not self._decoding.keep_loops:
            again = Request(
                request.sources.take(np.array(looping)),
                [request.frames[number] for number in looping],
                request.allowed,
                replace(request.strategy, no_repeat=_NO_REPEAT),
            )
            for number, hypotheses in zip(looping, self._backend.search(again), strict=True):
                if len(hypotheses[0].pieces) < length_limit(lengths[number]) - 1:  # else it is no better
                    found[number] = hypotheses
        return found

    def _join(self, options: Sequence[Sequence[Hypothesis]], rank: int, direction: Direction) -> Translation:
        chosen = [hypotheses[min(rank, len(hypotheses) - 1)] for hypotheses in options]
        texts = [self.tokenizer.decode(hypothesis.pieces) for hypothesis in chosen]
        score = sum(hypothesis.score for hypothesis in chosen) / len(chosen) if chosen else None
        return Translation(("" if unspaced(direction.tgt) else " ").join(texts), score)


def _loops(pieces: Sequence[int], source_length: int) -> bool:
    """Whether it is twice as long as its source, and half of its runs of pieces are repeats."""
    if len(pieces) <= 2 * source_length + 4:
        return False
    return 2 * len(set(zip(*(pieces[n:] for n in range(_NO_REPEAT)), strict=False))) < len(pieces)


def _open_backend(model: ModelFolder, pieces: Sequence[str], decoding: Decoding) -> Backend:
    installed = importlib.util.find_spec("ctranslate2") is not None
    if decoding.backend == "ctranslate2" and not installed:
        raise ZstError("ctranslate2 is not installed. Install it, or pass --backend torch.")
    if decoding.backend == "torch" or not installed:
        if decoding.compute_type not in ("auto", "float32"):
            raise ZstError("the torch back end computes in float32 only. Drop --compute-type.")
        return TorchBackend(model, decoding.device, decoding.jobs)
    from zst.translate.ctranslate import CTranslate2Backend

    return CTranslate2Backend(model, pieces, decoding.device, decoding.jobs, decoding.compute_type)
