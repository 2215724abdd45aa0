"""What a search is asked and what it returns, on any back end. Nothing here imports torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_LENGTH_CLASS = 4


@dataclass(frozen=True)
class Strategy:
    beam: int = 1
    nbest: int = 1
    length_penalty: float = 1.0  # a score is the log-probability over the length to this power
    no_repeat: int = 0  # if above 0, no run of so many pieces may come twice
    length_class: int = _LENGTH_CLASS  # wider ones make fewer batches, whose sources share a length limit


# For training and validation, where a young model runs every batch to its limit.
GREEDY = Strategy(length_class=32)


class Hypothesis(NamedTuple):
    pieces: list[int]  # without the end mark
    score: float  # the end mark counts in it


def length_limit(source_length: int) -> int:
    """The most pieces of a translation. It follows from the source alone, and not from its neighbours."""
    return 3 * -(-source_length // _LENGTH_CLASS) * _LENGTH_CLASS + 12


def length_classes(
    lengths: np.ndarray, most_pieces: int, width: int = _LENGTH_CLASS
) -> Iterator[tuple[np.ndarray, int]]:
    """Batches of sources of like length, each with its `length_limit`."""
    order = np.argsort(lengths, kind="stable")
    ceilings = -(-lengths[order] // width) * width
    for ceiling in np.unique(ceilings).tolist():
        members = order[ceilings == ceiling]
        count = min(-(-len(members) * ceiling // most_pieces), len(members)) or 1
        for batch in np.array_split(members, count):
            yield batch, length_limit(int(lengths[batch[-1]]))
