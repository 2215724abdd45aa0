"""Whether two sentences translate each other, by what the other pairs of a corpus say of their words."""

from collections.abc import Sequence

import numpy as np

from zst.smt.align.aligner import align
from zst.smt.align.bitext import Bitext
from zst.smt.align.stems import stem_of
from zst.smt.index import places_of

_CAUTION = 3.0  # sightings of a word that tell nothing
_ALIKE = 2.0  # links that are granted to two stems of one spelling
_TRUST = 0.8


def evidence(sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]]) -> np.ndarray:
    """Log-odds for each pair: the sum over both sides' stems of log(1 - k + k hit / chance), halved.

    k is how surely a stem has a link, and `hit` is the share of its links that go to stems of the other
    sentence. `chance` is what that share would be in a sentence of that length, drawn at random. A pair's own
    links are left out, or any pair would prove itself; so a corpus too small to know anything says 0.
    """
    bitext = Bitext.of(
        *([list(dict.fromkeys(map(stem_of, words))) for words in side] for side in (sources, targets))
    )
    grid, (links, starts) = bitext.grid, align(bitext, "fast").symmetrized("intersection")
    lengths = [side.lengths for side in grid.sides]
    owners = np.repeat(np.arange(len(sources)), np.diff(starts))
    linked = grid.starts[owners] + links[:, 0] * lengths[1][owners] + links[:, 1]
    counts = np.bincount(grid.cells[linked], minlength=grid.nulls).astype(np.float32)
    numbers = {word: number for number, word in enumerate(bitext.words[1])}
    counts += _ALIKE * (
        np.array([numbers.get(word, -1) for word in bitext.words[0]])[bitext.members[0]] == bitext.members[1]
    )
    others = counts[grid.cells]
    others[linked] -= 1
    widths = np.repeat(lengths[1], lengths[0])
    cell_words = (
        np.repeat(np.arange(len(widths)), widths),
        places_of(np.repeat(grid.sides[1].starts[:-1], lengths[0]), widths),
    )
    total = np.zeros(len(sources))
    for side, (text, other) in enumerate((grid.sides, grid.sides[::-1])):
        words, sentences, size = text.words, text.owners(), len(bitext.words[side])
        known = np.bincount(bitext.members[side], counts, size)
        rates = np.bincount(other.words)[bitext.members[1 - side]] / max(len(other.words), 1)
        usual = np.bincount(bitext.members[side], counts * rates, size) / np.maximum(known, 1)
        chance = -np.expm1(-usual[words] * lengths[1 - side][sentences]) + 1e-3
        elsewhere = known[words] - np.bincount(cell_words[side][linked], minlength=len(words))
        hits = np.bincount(cell_words[side], others, len(words)) / np.maximum(elsewhere, 1)
        sure = _TRUST * np.minimum(elsewhere / (np.bincount(words)[words] + _CAUTION), 1)
        total += np.bincount(sentences, np.log(1 - sure + sure * hits / chance), len(sources)) / 2
    return total
