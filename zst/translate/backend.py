"""What a neural decoder is asked, and the one that runs on torch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from zst.model_folder import ModelFolder
from zst.neural.hypotheses import Hypothesis, Strategy
from zst.translate.framing import Frame
from zst.vocab.tokenizer import Sentences


@dataclass(frozen=True)
class Request:
    """Sources that share one target language, and so one mask."""

    sources: Sentences
    frames: list[Frame]
    allowed: np.ndarray
    strategy: Strategy


class Backend(Protocol):
    def search(self, request: Request) -> list[list[Hypothesis]]:
        """For each source its hypotheses, best first."""


class TorchBackend:
    def __init__(self, model: ModelFolder, device: str, jobs: int) -> None:
        from zst.neural.weights import load_transformer

        self._model = load_transformer(model, device, jobs)

    def search(self, request: Request) -> list[list[Hypothesis]]:
        from zst.neural.search import search

        tags = np.array([(before[0], (prefix or before)[0]) for before, _, prefix in request.frames])
        return search(self._model, request.sources, tags, request.allowed, request.strategy)
