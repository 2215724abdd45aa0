"""Texts in any mix of directions in, translations out, each under its own target's mask."""

import importlib.util
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zst.errors import ZstError
from zst.languages import Direction, base
from zst.model_folder import VOCABULARY, ModelFolder
from zst.translate.backends import Backend, CTranslate2Backend, Request, TorchBackend
from zst.translate.parts import Cutter
from zst.vocab.masks import allowed_ids
from zst.vocab.tokenizer import SPACE, UNK, Sentences, Tokenizer
from zst.vocab.vocabulary import Vocabulary, read_vocabulary

_LEAST_PART = 32  # pieces that any model is given whole
_UNSPACED = {"zh", "ja", "yue", "th", "lo", "km", "my"}


@dataclass(frozen=True)
class Decoding:
    mask_rule: str | None = None  # frequency or seen; None for no mask
    beam: int = 5
    nbest: int = 1
    pivot: str | None = None
    backend: str | None = None  # ctranslate2 where it is installed, else torch
    device: str = "auto"
    compute_type: str = "float32"
    jobs: int = 1


class Translation(NamedTuple):
    text: str
    score: float | None  # the mean log-probability of its pieces; None for a blank source


class Translator:
    def __init__(self, model: ModelFolder, decoding: Decoding, counts: Vocabulary | None = None) -> None:
        if model.kind != "transformer":
            raise ZstError(f"{model.path} holds a model of the unknown kind {model.kind!r}. Upgrade zst.")
        own = read_vocabulary(model.path / VOCABULARY)
        self.model, self.decoding = model, decoding
        self.tokenizer = Tokenizer(own.pieces)
        self.unknown_characters = 0  # left out of sources so far
        self._vocabulary = own.recounted(counts) if counts else own
        self._characters = {piece for piece in own.pieces if len(piece) == 1} | {" "}
        self._cutter = Cutter(own.pieces, max(model.configuration["longest_source"], _LEAST_PART))
        self._pivot = decoding.pivot and model.language(decoding.pivot)
        self._masks: dict[str, np.ndarray] = {}
        self._backend = self._open_backend()

    def translate(self, directions: Sequence[Direction], texts: Sequence[str]) -> list[list[Translation]]:
        """The `nbest` translations of each text. Directions are in the model's own codes."""
        if self._pivot:
            through = [n for n, direction in enumerate(directions) if self._pivot not in direction]
            halfway = self._translate(
                [Direction(directions[n].src, self._pivot) for n in through], [texts[n] for n in through], 1
            )
            directions, texts = list(directions), list(texts)
            for n, (found,) in zip(through, halfway, strict=True):
                directions[n], texts[n] = Direction(self._pivot, directions[n].tgt), found.text
        return self._translate(directions, texts, self.decoding.nbest)

    def allowed(self, language: str) -> np.ndarray:
        """The ids that a translation into `language` may use."""
        if language not in self._masks:
            self._masks[language] = allowed_ids(
                self.tokenizer, self._vocabulary, language, self.decoding.mask_rule
            )
        return self._masks[language]

    def _translate(
        self, directions: Sequence[Direction], texts: Sequence[str], nbest: int
    ) -> list[list[Translation]]:
        tags = self.tokenizer.tags
        parts = [list(map(tuple, self._cutter.parts(ids))) for ids in self._encode(texts)]
        wanted: dict[str, dict[tuple[str, tuple[int, ...]], None]] = {}  # a repeated part is translated once
        for direction, own_parts in zip(directions, parts, strict=True):
            wanted.setdefault(direction.tgt, {}).update(((direction.src, part), None) for part in own_parts)
        found = {}
        for target, keys in wanted.items():
            sources = Sentences.of([part for _, part in keys])
            tag_ids = np.array([(tags[source], tags[target]) for source, _ in keys]).reshape(-1, 2)
            request = Request(sources, tag_ids, self.allowed(target), max(self.decoding.beam, nbest), nbest)
            found[target] = dict(zip(keys, self._backend.search(request), strict=True))
        results = []
        for direction, own_parts in zip(directions, parts, strict=True):
            options = [found[direction.tgt][direction.src, part] for part in own_parts]
            joint = "" if base(direction.tgt) in _UNSPACED else " "
            ranked = []
            for rank in range(nbest):
                chosen = [hypotheses[min(rank, len(hypotheses) - 1)] for hypotheses in options]
                text = joint.join([self.tokenizer.decode(hypothesis.pieces) for hypothesis in chosen])
                ranked.append(
                    Translation(text, sum(h.score for h in chosen) / len(chosen) if chosen else None)
                )
            results.append(ranked)
        return results

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self.tokenizer.encode([text.replace("\n", " ") for text in texts])
        for number, ids in enumerate(encoded):
            if UNK in ids:
                encoded[number] = self.tokenizer.encode([self._known(texts[number])])[0]
        return encoded

    def _known(self, text: str) -> str:
        """`text` in characters that training saw: composed, in their plain forms, or else left out."""
        kept = []
        for character in unicodedata.normalize("NFC", text).replace(SPACE, " "):
            if character not in self._characters:
                character = " " if character.isspace() else unicodedata.normalize("NFKC", character)
                if not self._characters.issuperset(character):
                    self.unknown_characters += 1
                    continue
            kept.append(character)
        return "".join(kept)

    def _open_backend(self) -> Backend:
        decoding, pieces = self.decoding, len(self.tokenizer.pieces)
        installed = importlib.util.find_spec("ctranslate2") is not None
        if decoding.backend == "ctranslate2" and not installed:
            raise ZstError("ctranslate2 is not installed. Install it, or pass --backend torch.")
        if decoding.backend == "torch" or not installed:
            return TorchBackend(self.model, pieces, decoding.device, decoding.jobs)
        return CTranslate2Backend(self.model, pieces, decoding.device, decoding.jobs, decoding.compute_type)
