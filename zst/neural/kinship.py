"""Which pieces are akin, so that what the model learns about one reaches the others.

Each piece's embedding is a fixed mix of traits: its own, those of the pieces that it is aligned with, and of
theirs in turn, its languages, and parts of its spelling. So `Hund` and `chien` meet through `dog`, though no
row has both. The mix shapes only the first embeddings and their updates: the model keeps a plain table.
"""

import math
from collections.abc import Sequence

import numpy as np

from zst.neural.encoded import EncodedCorpus
from zst.neural.sparse import Sparse
from zst.smt.align.aligner import align
from zst.smt.align.bitext import Bitext
from zst.vocab.tokenizer import SPACE, Sentences
from zst.vocab.vocabulary import Vocabulary

TRAITS = "traits.safetensors"  # in the training folder
# The weights in the mix, where the piece's own trait has 1.
_TRANSLATIONS, _THEIR_TRANSLATIONS, _LANGUAGES, _SPELLING = 2.0, 2.0, 0.3, 0.3
_LEAST_SHARE = 0.02  # of a piece's occurrences; rarer links are mostly mistakes
_MOST_ROWS = 100_000
_MOST_CELLS = 30_000_000  # pairs of pieces that the aligner weighs
_SPEED = 10  # rows to align for each that training will see, so that a short run stays short


def traits_of(corpus: EncodedCorpus, vocabulary: Vocabulary, passes: float) -> Sparse:
    """[piece, trait], with rows of length 1. `passes` over the corpus are to be trained."""
    size, every = len(vocabulary.pieces), np.arange(len(vocabulary.pieces))
    near = _translations(corpus, vocabulary.pieces, _SPEED * passes)
    far = near.squared()
    languages, spelling = _languages(vocabulary.rates()), _spelling(vocabulary.pieces)
    mix = Sparse.sum(
        (every, every, np.ones(size)),
        near.times(_TRANSLATIONS),
        far.where(far.values >= _LEAST_SHARE).times(_THEIR_TRANSLATIONS),
        languages._replace(columns=size + languages.columns).times(_LANGUAGES),
        spelling._replace(columns=size + len(vocabulary.languages) + spelling.columns).times(_SPELLING),
    )
    return mix.times(np.bincount(mix.rows, mix.values**2)[mix.rows] ** -0.5)


def _sample(corpus: EncodedCorpus, share: float) -> list[np.ndarray]:
    """For each direction, evenly spaced training rows: that `share`, or as many as are quick to align."""
    sizes = [group.size - group.held for group in corpus.groups]

    def spaced(share: float) -> list[np.ndarray]:
        counts = [math.ceil(size * share) for size in sizes]
        return [
            corpus.training_rows(group, np.arange(count) * size // count)
            for group, size, count in zip(corpus.groups, sizes, counts, strict=True)
        ]

    share = min(share, _MOST_ROWS / sum(sizes), 1.0)
    cells = corpus.rows["length"][np.concatenate(spaced(share))].prod(1, np.int64).sum()
    return spaced(share * min(_MOST_CELLS / cells, 1.0))


def _translations(corpus: EncodedCorpus, pieces: Sequence[str], share: float) -> Sparse:
    """[piece, other piece]: the share of its occurrences that are linked to the other."""
    parts: list[Sparse] = []
    occurrences = np.ones(len(pieces))
    for rows in _sample(corpus, share):
        one_way, own = _links(corpus, rows, pieces)
        parts += one_way, one_way.transposed()
        occurrences += own
    links = Sparse.sum(*parts)
    shares = links.times(1 / occurrences[links.rows])
    return shares.where((shares.values >= _LEAST_SHARE) & (shares.rows != shares.columns))


def _links(corpus: EncodedCorpus, rows: np.ndarray, pieces: Sequence[str]) -> tuple[Sparse, np.ndarray]:
    """The links between two pieces, and each piece's occurrences."""
    sides = [corpus.sentences(rows, np.full(len(rows), side)) for side in (0, 1)]
    bitext = Bitext.of(*([[pieces[piece] for piece in ids] for ids in side.lists()] for side in sides))
    links, starts = align(bitext).symmetrized("intersection")
    ids = [Sentences.join([side]).ids for side in sides]
    source, target = (
        own[text.starts[:-1].repeat(np.diff(starts)) + places]
        for own, text, places in zip(ids, bitext.grid.sides, links.T, strict=True)
    )
    occurrences = np.bincount(np.concatenate(ids), minlength=len(pieces))
    return Sparse.sum((source, target, np.ones(len(links)))), occurrences


def _languages(rates: np.ndarray) -> Sparse:
    """[piece, language]: how likely the language is, given the piece."""
    rows, columns = np.nonzero(rates > _LEAST_SHARE * rates.sum(1, keepdims=True))
    return Sparse(rows, columns, rates[rows, columns] / rates.sum(1)[rows])


def _spelling(pieces: Sequence[str]) -> Sparse:
    """[piece, part]: its letters, beginning, ending and form, where another piece has them too."""
    numbers: dict[tuple[int, object], int] = {}
    found = []
    for piece in pieces:
        lower = piece.lower()
        parts = lower.strip(SPACE), lower[:5], lower[-2:], (piece.startswith(SPACE), piece != lower)
        found.append([numbers.setdefault(part, len(numbers)) for part in enumerate(parts)])
    table = np.array(found)
    rows, kinds = np.nonzero(np.bincount(table.ravel())[table] > 1)
    return Sparse(rows, np.unique(table[rows, kinds], return_inverse=True)[1], np.ones(len(rows)))
