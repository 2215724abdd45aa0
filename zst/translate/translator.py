"""Texts in any mix of directions in, translations out, with any kind of model."""

from collections.abc import Sequence

from zst.errors import ZstError
from zst.languages import Direction, canonical
from zst.model_folder import IMPORTED, STATISTICAL, TRANSFORMER, ModelFolder
from zst.translate.decoding import Decoding, Engine, Translation
from zst.vocab.vocabulary import Vocabulary


class Translator:
    def __init__(self, model: ModelFolder, decoding: Decoding, counts: Vocabulary | None = None) -> None:
        self.model, self.decoding = model, decoding
        self.engine = _open_engine(model, decoding, counts)
        self._pivot = decoding.pivot and model.language(canonical(decoding.pivot))

    def resolve(self, direction: Direction) -> Direction:
        """`direction` in the model's own codes. Raises if the model or its counts cannot serve it."""
        own = self.model.direction(direction)
        for leg in self._legs(own):
            self.engine.prepare(leg)
        return own

    def translate(self, directions: Sequence[Direction], texts: Sequence[str]) -> list[list[Translation]]:
        """The `nbest` translations of each text."""
        routes = {direction: self._legs(self.resolve(direction)) for direction in dict.fromkeys(directions)}
        legs, texts = [routes[direction] for direction in directions], list(texts)
        through = [number for number, own in enumerate(legs) if len(own) > 1]
        halfway = self.engine.translate([legs[n][0] for n in through], [texts[n] for n in through], 1)
        for number, (found,) in zip(through, halfway, strict=True):
            texts[number] = found.text
        return self.engine.translate([own[-1] for own in legs], texts, self.decoding.nbest)

    def _legs(self, direction: Direction) -> list[Direction]:
        if not self._pivot or self._pivot in direction:
            return [direction]
        return [Direction(direction.src, self._pivot), Direction(self._pivot, direction.tgt)]


def _open_engine(model: ModelFolder, decoding: Decoding, counts: Vocabulary | None) -> Engine:
    if model.kind in (TRANSFORMER, IMPORTED):
        from zst.translate.neural import NeuralEngine

        return NeuralEngine(model, decoding, counts)
    if model.kind == STATISTICAL:
        from zst.translate.statistical import StatisticalEngine

        return StatisticalEngine(model, decoding)  # it writes only words of the target side, so needs no mask
    raise ZstError(f"{model.path} holds a model of the unknown kind {model.kind!r}. Upgrade zst.")
