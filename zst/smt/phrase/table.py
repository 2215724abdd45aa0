"""A translation table, and the features by which the decoder weighs its entries."""

from typing import NamedTuple

import numpy as np

LONGEST = 7  # words of a phrase
# An entry's own features. Logs are to base 10.
FORWARD, BACKWARD, FORWARD_WORDS, BACKWARD_WORDS, RARITY, WORDS, PHRASES = range(7)
GUESSED, DROPPED, INSERTED, NUMBERS_DIFFER = range(7, 11)
OWN_FEATURES = 11
# A phrase lies so beside the one that was translated before it.
MONOTONE, SWAP, LEFT, RIGHT = range(4)
TURNS = 4
# A translation's other features: its jumps, its turns as the later and the earlier phrase expect them, and
# the language models of its words, of their classes, and of its words with their sources.
DISTORTION = OWN_FEATURES
TURN = DISTORTION + 1
LANGUAGE = TURN + 2 * TURNS
STREAMS = 3
FEATURES = LANGUAGE + STREAMS
PASS_WORD, PASS_NUMBER = range(2)  # the first entries copy a source word


class Table(NamedTuple):
    """Entries are sorted by `sources`, apart from the first two."""

    sources: np.ndarray  # the hash of each entry's source words
    starts: np.ndarray  # of its target words in `tokens`
    lengths: np.ndarray
    features: np.ndarray  # [entry, OWN_FEATURES]
    turns: np.ndarray  # [entry, 2 * TURNS]: log P(turn) into it, then out of it
    tokens: np.ndarray  # [stream, place]: what each language model sees

    def take(self, which: np.ndarray) -> "Table":
        return Table._make([*(part[which] for part in self[:-1]), self.tokens])


def join_tables(tables: list[Table]) -> Table:
    """Each part has its own tokens."""
    offsets = np.cumsum([0, *(table.tokens.shape[1] for table in tables)])
    parts = [
        table._replace(starts=table.starts + offset) for table, offset in zip(tables, offsets, strict=False)
    ]
    *columns, tokens = zip(*parts, strict=True)
    types = np.int64, np.int32, np.int8, np.float16, np.float16
    joint = (
        np.concatenate(column).astype(kind, copy=False) for column, kind in zip(columns, types, strict=True)
    )
    return Table._make([*joint, np.concatenate(tokens, 1).astype(np.int32)])


def plain_entries(sources: np.ndarray, lengths: np.ndarray, tokens: np.ndarray) -> Table:
    """Entries whose targets lie one after another, with no feature set but their sizes."""
    features = np.zeros((len(sources), OWN_FEATURES), np.float32)
    features[:, WORDS], features[:, PHRASES] = lengths, 1
    turns = np.zeros((len(sources), 2 * TURNS), np.float32)
    return Table(sources, np.cumsum(lengths) - lengths, lengths, features, turns, tokens)


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """For sorted `groups`, how many of the same group come before each."""
    places = np.arange(len(groups))
    return places - np.maximum.accumulate(
        np.where(np.r_[True, groups[1:] != groups[:-1]][: len(groups)], places, 0)
    )
