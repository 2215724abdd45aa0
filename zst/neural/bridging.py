"""Examples for the directions that a corpus leaves unseen, made by the model itself.

From a real row P-X, the model translates the P side into Y, under Y's mask. It then learns to turn that
text into the real X. Its own text is never a target, since it would learn its own mistakes.
"""

from collections.abc import Sequence

import numpy as np

from zst.languages import Direction
from zst.neural.examples import Examples, Stream, Way
from zst.neural.machine import Machine
from zst.neural.search import search
from zst.neural.settings import MAX_PIECES
from zst.neural.transformer import Transformer
from zst.vocab.masks import allowed_ids
from zst.vocab.tokenizer import Sentences, Tokenizer
from zst.vocab.vocabulary import Vocabulary

START = 0.45  # of the budget: before it the model translates too badly to learn from
SHARE = 0.5  # of the target pieces from then on
_LANGUAGES_AT_ONCE = 4  # a pool's translations go into a sample of the languages, however many there are


def find_bridges(ways: Sequence[Way]) -> dict[Direction, list[str]]:
    """For each trained direction P-X, the languages Y where P-Y is trained and Y-X is not."""
    trained = {way.direction for way in ways}
    targets: dict[str, list[str]] = {}
    for direction in sorted(trained):
        targets.setdefault(direction.src, []).append(direction.tgt)
    bridges = {
        direction: [
            y for y in targets[direction.src] if y not in direction and (y, direction.tgt) not in trained
        ]
        for direction in sorted(trained)
        if direction.src != direction.tgt
    }
    return {direction: others for direction, others in bridges.items() if others}


class Bridge:
    def __init__(self, real: Stream, tokenizer: Tokenizer, vocabulary: Vocabulary, machine: Machine) -> None:
        self._tokenizer, self._vocabulary, self._machine = tokenizer, vocabulary, machine
        self._bridges = find_bridges(real.ways)
        ways = [way for way in real.ways if way.direction in self._bridges]
        self.stream = Stream(real.corpus, real.tags, ways, real.temperature, [*real.seed, 1])
        self.directions = sorted({Direction(y, d.tgt) for d, others in self._bridges.items() for y in others})
        self._masks: dict[str, np.ndarray] = {}

    def examples(self, model: Transformer, start: int, count: int) -> Examples:
        """Examples from the rows at `start` of the stream, with the model as it is now."""
        rows = self.stream.draw(start, count)
        choices = self._choose_languages(rows, np.random.default_rng([*self.stream.seed, start]))
        parts = {}
        for language, tag in self._tokenizer.tags.items():
            mine = np.array_split(np.flatnonzero(choices == tag), self._machine.processes)[self._machine.rank]
            if len(mine):
                parts[tag] = self._translate(model, rows.take(mine), language)
        # In the order that one process would give, so that their number changes no batch.
        everyone, tags = self._machine.gather(parts), self._tokenizer.tags.values()
        return Examples.join([theirs[tag] for tag in tags for theirs in everyone if tag in theirs])

    def _choose_languages(self, rows: Examples, generator: np.random.Generator) -> np.ndarray:
        tags = self._tokenizer.tags
        ranks = dict(zip(tags, generator.permutation(len(tags)).tolist(), strict=True))
        choices = np.zeros(rows.size, np.int64)
        for direction, others in self._bridges.items():
            members = np.flatnonzero((rows.tags == [tags[language] for language in direction]).all(1))
            shortlist = sorted(others, key=ranks.__getitem__)[:_LANGUAGES_AT_ONCE]
            choices[members] = generator.choice([tags[language] for language in shortlist], len(members))
        return choices

    def _translate(self, model: Transformer, rows: Examples, language: str) -> Examples:
        if language not in self._masks:
            self._masks[language] = allowed_ids(self._tokenizer, self._vocabulary, language, "frequency")
        tag = np.full(rows.size, self._tokenizer.tags[language])
        found = search(model, rows.sources, np.stack([rows.tags[:, 0], tag], 1), self._masks[language])
        made = Sentences.of([hypotheses[0].pieces for hypotheses in found])
        examples = Examples(made, rows.targets, np.stack([tag, rows.tags[:, 1]], 1))
        longest = np.minimum(2 * np.maximum(rows.sources.lengths, rows.targets.lengths) + 4, MAX_PIECES)
        return examples.take(np.flatnonzero(made.lengths <= longest))  # longer ones are loops
