"""One direction's aligned sentences, as the tables and the language models learn from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zst.smt.align.aligner import Aligned
from zst.smt.index import Index, Text
from zst.smt.lm.ngrams import MARKS, UNKNOWN, Grams, estimate
from zst.smt.phrase.tokens import GLUE, Casing, key_of

_ORDERS = (5, 7, 3)  # of the language models, by stream
_OWN_CLASSES = 400  # the commonest words; any other is known by its ending
_ENDING = 2


@dataclass(frozen=True)
class ParallelText:
    source: Text  # of keys
    source_words: list[str]
    target: Text  # of keys
    target_keys: list[str]
    links: np.ndarray  # [2, link]: places in the source's words and the target's
    tokens: np.ndarray  # [stream, target word]: the word itself, its class, and its pairing with its sources
    target_words: list[str]
    classes: np.ndarray  # of each of `target_words`
    capitals: bool
    monolingual: Text  # of `target_words`: the target side, then any further text

    def language_models(self, streams: int) -> list[list[Grams]]:
        texts = [
            (self.monolingual, len(self.target_words)),
            (self.monolingual._replace(words=self.classes[self.monolingual.words]), self.classes.max() + 2),
            (Text(self.tokens[2], self.target.starts), self.tokens[2].max() + 1),
        ]
        return [
            estimate(text, size, order) for (text, size), order in zip(texts[:streams], _ORDERS, strict=False)
        ]

    def streams_of(self, words: np.ndarray) -> np.ndarray:
        """For target words that stand in no sentence."""
        return np.stack([words, self.classes[words], np.full_like(words, UNKNOWN)])

    def usual_words(self) -> np.ndarray:
        """For each target key, the word that it most often is."""
        usual, order = (
            np.zeros(len(self.target_keys), np.int32),
            np.argsort(np.bincount(self.tokens[0])[self.tokens[0]]),
        )
        usual[self.target.words[order]] = self.tokens[0, order]
        return usual


NUMBER_CLASS = len(MARKS)


def parallel_text(
    aligned: Aligned, way: int, targets: Sequence[Sequence[str]], further: Sequence[Sequence[str]]
) -> ParallelText:
    """`aligned` is of the tokens' keys, and `way` 0 translates from its first side."""
    bitext, alignments = aligned.lexical.bitext, aligned.symmetrized()
    sides, owners = bitext.grid.sides, Text(alignments.links, alignments.starts).owners()
    links = np.stack([sides[side].starts[owners] + alignments.links[:, side] for side in (way, 1 - way)])
    source, target = sides[way], sides[1 - way]
    casing, numbers = Casing([*targets, *further]), {mark: number for number, mark in enumerate(MARKS)}
    monolingual = Text.of(list(map(casing.neutral, [*targets, *further])), numbers)
    words, classes = monolingual.words[: len(target.words)], _classes(list(numbers), monolingual)
    pairings = target.words.astype(np.int64)
    np.add.at(
        pairings,
        links[1],
        np.random.default_rng(0).integers(1 << 56, size=len(bitext.words[way]))[source.words[links[0]]],
    )
    tokens = np.stack([words, classes[words], Index().add(pairings) + len(MARKS)])
    return ParallelText(
        source, bitext.words[way], target, bitext.words[1 - way], links, tokens, list(numbers), classes,
        casing.capitals, monolingual,
    )  # fmt: skip


def _classes(words: list[str], text: Text) -> np.ndarray:
    """In a language that inflects, the endings show the grammar that single words are too rare to show."""
    common = set(np.argsort(-np.bincount(text.words), kind="stable")[:_OWN_CLASSES].tolist())
    numbers = {name: number for number, name in enumerate([*MARKS, "0"])}
    names = (
        word if number < len(MARKS) else "0" if word.strip(GLUE)[0].isdigit()
        else word if number in common else f"{word[0].isupper()} {key_of(word)[-_ENDING:]}"
        for number, word in enumerate(words)
    )  # fmt: skip
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
