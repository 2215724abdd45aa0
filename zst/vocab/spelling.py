"""What the spelling of a piece says of its language."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zst.vocab.tokenizer import SPACE

_CAUTION = 3.0  # sightings of a run of letters, before it is trusted over the shorter run


class Spellings(NamedTuple):
    """Of each piece."""

    scripts: np.ndarray  # a number for that of its first letter
    letters: np.ndarray  # how many
    single: np.ndarray  # whether it is one character
    plain_words: np.ndarray  # whether it opens a word, and not with a capital as a name would
    owners: np.ndarray  # for each character of all pieces, its piece
    runs: list[np.ndarray]  # for each character, a number for the run of 1, 2 and 3 that it ends

    def likeness(self, seen: np.ndarray) -> np.ndarray:
        """Log-odds that a piece is spelt like the `seen` ones, and not like any piece at random."""
        hits = seen[self.owners]
        shares = np.full(len(hits), usual := hits.mean())
        for runs in self.runs:
            shares = (np.bincount(runs, hits)[runs] + _CAUTION / usual * shares) / (
                np.bincount(runs)[runs] + _CAUTION / usual
            )
        return np.bincount(self.owners, np.log(shares / usual))


@lru_cache(maxsize=1)
def spellings_of(pieces: tuple[str, ...]) -> Spellings:
    points, sizes = (
        np.frombuffer("".join(pieces).encode("utf-32-le"), np.uint32),
        np.array(list(map(len, pieces))),
    )
    alphabet, codes = np.unique(points, return_inverse=True)
    characters, owners, starts = (
        list(map(chr, alphabet)),
        np.repeat(np.arange(len(pieces)), sizes),
        sizes.cumsum() - sizes,
    )
    is_letter = np.array([unicodedata.category(c)[0] in "LM" for c in characters])[codes]
    names = [unicodedata.name(c, "").partition(" ")[0] for c in characters]
    scripts = np.zeros(len(pieces), np.int64)
    scripts[owners[is_letter][::-1]] = 1 + np.unique(names, return_inverse=True)[1][codes[is_letter][::-1]]
    scripts[[piece.startswith("<0x") for piece in pieces]] = 0  # a byte is of no one script
    second = np.minimum(starts + 1, len(points) - 1)
    small = np.array([not c.isupper() for c in characters])[codes[second]] & is_letter[second]
    folded, runs = np.unique([c.lower() for c in characters], return_inverse=True)[1][codes] + 1, [0 * codes]
    for back in range(3):
        earlier = np.roll(folded, back) * (np.arange(len(codes)) - starts[owners] >= back)
        runs.append(np.unique(runs[-1] << 21 | earlier, return_inverse=True)[1])
    plain_words = (points[starts] == ord(SPACE)) & (sizes > 2) & small
    return Spellings(scripts, np.bincount(owners, is_letter), sizes == 1, plain_words, owners, runs[1:])
