"""What a search is asked and what it returns, on any back end. Nothing here imports torch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_LENGTH_CLASS = 4


class Hypothesis(NamedTuple):
    pieces: list[int]  # without the end mark
    score: float  # the mean log-probability of its pieces, the end mark among them


def length_classes(lengths: np.ndarray, most_pieces: int) -> Iterator[tuple[np.ndarray, int]]:
    """Batches of sources of like length, each with the most pieces that a translation may have.

    The limit follows from a source's own length, so a translation does not depend on its neighbours.
    """
    order = np.argsort(lengths, kind="stable")
    ceilings = -(-lengths[order] // _LENGTH_CLASS) * _LENGTH_CLASS
    for ceiling in np.unique(ceilings).tolist():
        members = order[ceilings == ceiling]
        for batch in np.array_split(
            members, min(-(-len(members) * ceiling // most_pieces), len(members)) or 1
        ):
            yield batch, 3 * ceiling + 12
