"""Training examples, and the endless seeded stream that draws them from a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

import numpy as np

from zst.languages import Direction
from zst.neural.encoded import EncodedCorpus, Group
from zst.vocab.tokenizer import Sentences


class Examples(NamedTuple):
    sources: Sentences
    targets: Sentences
    tags: np.ndarray  # [example, 2]: the ids of the source's tag and the target's

    @property
    def size(self) -> int:
        return len(self.tags)

    def take(self, which: np.ndarray) -> "Examples":
        return Examples(self.sources.take(which), self.targets.take(which), self.tags[which])

    def reversed(self) -> "Examples":
        return Examples(self.targets, self.sources, self.tags[:, ::-1])

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        sources, targets, tags = zip(*parts, strict=True)
        return cls(Sentences.join(sources), Sentences.join(targets), np.concatenate(tags))


class Way(NamedTuple):
    """A group's rows, read forwards (the target is side 1) or backwards."""

    group: Group
    target_side: int

    @property
    def direction(self) -> Direction:
        return self.group.direction if self.target_side else self.group.direction.reversed()

    @property
    def size(self) -> int:
        return self.group.size - self.group.held

    @property
    def mean_length(self) -> float:
        return self.group.pieces[self.target_side] / self.group.size


def ways_of(corpus: EncodedCorpus, one_way: bool) -> list[Way]:
    return [Way(group, side) for group in corpus.groups for side in ((1,) if one_way else (1, 0))]


def pieces_in(ways: Sequence[Way]) -> int:
    """The target pieces of one pass."""
    return sum(way.group.pieces[way.target_side] for way in ways)


def gather(
    corpus: EncodedCorpus, tags: dict[str, int], ways: Sequence[Way], rows: Sequence[np.ndarray]
) -> Examples:
    """The examples at `rows[i]`, read as `ways[i]`."""
    counts = list(map(len, rows))
    sides = np.repeat([way.target_side for way in ways], counts)
    ids = np.repeat([[tags[language] for language in way.direction] for way in ways], counts, axis=0)
    every = np.concatenate(rows)
    return Examples(corpus.sentences(every, 1 - sides), corpus.sentences(every, sides), ids)


@dataclass(frozen=True)
class Stream:
    """Each way comes in proportion to its size^(1 / temperature), and uses all its rows before any twice.

    Any stretch can be computed on its own, so a run resumes from a number, and no permutation is stored.
    """

    corpus: EncodedCorpus
    tags: dict[str, int]
    ways: Sequence[Way]
    temperature: float
    seed: Sequence[int]

    def examples_in(self, tokens: float) -> int:
        """About how many examples hold that many target pieces."""
        return int(tokens / (self._shares() @ [way.mean_length for way in self.ways])) + 1

    def draw(self, start: int, count: int) -> Examples:
        """About `count` examples and at least one, from place `start` of the stream."""
        shares = self._shares()
        firsts, lasts = (np.ceil(shares * place).astype(np.int64) for place in (start, start + count))
        if (firsts == lasts).all():
            lasts[shares.argmax()] += 1
        rows = [
            self._rows(number, first, last)
            for number, (first, last) in enumerate(zip(firsts, lasts, strict=True))
        ]
        return gather(self.corpus, self.tags, self.ways, rows)

    def _shares(self) -> np.ndarray:
        weights = np.array([way.size for way in self.ways]) ** (1 / self.temperature)
        return weights / weights.sum()

    def _rows(self, number: int, first: int, last: int) -> np.ndarray:
        way = self.ways[number]
        passes, places = np.divmod(np.arange(first, last), way.size)
        for current in np.unique(passes).tolist():
            # place * stride + offset is a permutation, and a stride near the golden section spreads it.
            generator = np.random.default_rng([*self.seed, number, current])
            stride = int(way.size * generator.uniform(0.59, 0.65))
            while gcd(stride, way.size) != 1:
                stride += 1
            chosen = passes == current
            places[chosen] = (places[chosen] * stride + generator.integers(way.size)) % way.size
        return self.corpus.training_rows(way.group, places)
