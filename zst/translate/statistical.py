"""Translation with a model from `train-smt`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from zst.errors import ZstError
from zst.languages import Direction
from zst.model_folder import ModelFolder
from zst.parallel import ordered_map
from zst.smt.phrase.decoder import BEAM, LONGEST_SOURCE, Decoder
from zst.smt.phrase.system import load_system, system_file
from zst.smt.phrase.table import BACKWARD, LANGUAGE
from zst.smt.phrase.tokens import GLUE, capitalised, detokenize, tokenize
from zst.translate.decoding import Decoding, Translation
from zst.translate.parts import Cutter
from zst.vocab.tokenizer import SPACE

_BATCH_PATHS = 2000
_BATCH_SENTENCES = 128
Path = tuple[list[str], np.ndarray]  # its tokens; and its score, then that of each model


class StatisticalEngine:
    unknown_characters = 0  # an unknown word passes through

    def __init__(self, model: ModelFolder, decoding: Decoding) -> None:
        self._model, self._decoding = model, decoding
        self._decoders: dict[Direction, Decoder] = {}

    def prepare(self, direction: Direction) -> None:
        model = self._model
        if direction not in model.directions:
            hubs = [
                d.tgt
                for d in model.directions
                if d.src == direction.src and (d.tgt, direction.tgt) in model.directions
            ]
            known = ", ".join(map(str, model.directions))
            remedy = f"Pass --pivot {hubs[0]}." if hubs else "Train it on such rows."
            raise ZstError(f"the model has no direction {direction}, only {known}. {remedy}")

    def translate(
        self, directions: Sequence[Direction], texts: Sequence[str], nbest: int
    ) -> list[list[Translation]]:
        parts = [_parts(tokenize(text)) for text in texts]
        wanted: dict[Direction, dict[tuple[str, ...], None]] = {}  # a repeat is translated once
        for direction, own in zip(directions, parts, strict=True):
            wanted.setdefault(direction, {}).update(dict.fromkeys(own))
        found: dict[Direction, dict[tuple[str, ...], list[Path]]] = {}
        size = min(_BATCH_SENTENCES, _BATCH_PATHS // nbest)
        for direction, keys in wanted.items():
            if direction not in self._decoders:
                self._decoders[direction] = Decoder(load_system(self._model.path / system_file(direction)))
            sentences, work = list(keys), partial(self._paths, self._decoders[direction], nbest)
            batches = (sentences[start : start + size] for start in range(0, len(sentences), size))
            paths = (own for batch in ordered_map(work, batches, self._decoding.jobs) for own in batch)
            found[direction] = dict(zip(sentences, paths, strict=True))
        return [
            [self._join(direction, [found[direction][part] for part in own], rank) for rank in range(nbest)]
            for direction, own in zip(directions, parts, strict=True)
        ]

    def _paths(self, decoder: Decoder, nbest: int, sentences: Sequence[Sequence[str]]) -> list[list[Path]]:
        owners, text, features = decoder.decode(sentences, nbest, self._decoding.beam or BEAM)
        scores = np.column_stack([features @ decoder.system.weights, features[:, [BACKWARD, LANGUAGE]]])
        known, copies = decoder.system.target_words, [word for words in sentences for word in words]
        found: list[list[Path]] = [[] for _ in sentences]
        for path in np.argsort(-scores[:, 0], kind="stable").tolist():
            words = text.words[text.starts[path] : text.starts[path + 1]].tolist()
            found[owners[path]].append(
                ([known[n] if n >= 0 else copies[-1 - n] for n in words], scores[path])
            )
        return found

    def _join(self, direction: Direction, options: Sequence[Sequence[Path]], rank: int) -> Translation:
        if not options:
            return Translation("", None, (None, None))
        chosen = [paths[min(rank, len(paths) - 1)] for paths in options]
        tokens = [token for own, _ in chosen for token in own]
        text = detokenize(capitalised(tokens) if self._decoders[direction].system.capitals else tokens)
        score, *details = np.sum([scores for _, scores in chosen], 0).tolist()
        return Translation(text, score, tuple(details))


def _parts(tokens: list[str]) -> list[tuple[str, ...]]:
    if len(tokens) <= LONGEST_SOURCE:
        return [tuple(tokens)] if tokens else []
    cutter = Cutter([SPACE + token.strip(GLUE) for token in tokens], LONGEST_SOURCE)
    return [tuple(tokens[part[0] : part[-1] + 1]) for part in cutter.parts(list(range(len(tokens))))]
