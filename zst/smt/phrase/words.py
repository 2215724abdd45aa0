"""The noisy channel, word for word: IBM Model 3's P(source | target), as entries for the phrase decoder."""

from collections import Counter

import numpy as np

from zst.smt.align.fertile import FertileModel
from zst.smt.index import Text, hashes_of
from zst.smt.phrase import table as t
from zst.smt.phrase.parallel_text import ParallelText

_MOST_FERTILE = 3
_NULL = -1


def word_entries(text: ParallelText, model: FertileModel) -> t.Table:
    """`model` generates the source. An entry is a source word of NULL's; or a target word with the adjacent
    source words that it was seen to generate, alone or after a target word that generated none.
    """
    cepts = list(_cepts(text, model))
    made = np.array([len(own) for own, _, _ in cepts], np.int64)
    sources = Text(np.array([w for own, _, _ in cepts for w in own], np.int32), np.r_[0, made.cumsum()])
    words, silent = np.array([cept[1:] for cept in cepts], np.int64).reshape(-1, 2).T
    lexicon, fertility, null, _ = map(np.log10, model.parameters)
    given, bitext = np.repeat(words, made), model.bitext
    pairs = bitext.pairs.find(
        given << 32 | sources.words if model.way == 0 else sources.words.astype(np.int64) << 32 | given
    )
    logs = np.bincount(
        sources.owners(), lexicon[np.where(given == _NULL, bitext.grid.nulls + sources.words, pairs)]
    )
    logs += np.where(words == _NULL, null[1] - null[0], fertility[words, made] + made * null[0])
    logs += np.where(silent == _NULL, 0, fertility[silent, 0])
    targets = np.stack([silent, words], 1)
    tokens = text.streams_of(text.usual_words()[targets[targets != _NULL]])
    table = t.plain_entries(
        hashes_of(sources.words, sources.starts[:-1], sources.starts[1:]), (targets != _NULL).sum(1), tokens
    )
    table.features[:, t.BACKWARD] = logs
    return table


def _cepts(text: ParallelText, model: FertileModel) -> Counter[tuple[tuple[int, ...], int, int]]:
    """Source words, the target word behind them, and the infertile one before that."""
    givers = model.bitext.given_words(model.way, model.links)
    infertile = np.bincount(givers[givers >= 0], minlength=len(text.target.words)) == 0
    silent = np.roll(np.where(infertile, text.target.words, _NULL), 1)
    silent[text.target.starts[:-1]] = _NULL
    source, target, before, behind = (
        own.tolist() for own in (text.source.words, text.target.words, silent, givers)
    )
    cepts: Counter[tuple[tuple[int, ...], int, int]] = Counter()
    for place, giver in enumerate(behind):
        if giver < 0:
            cepts[(source[place],), _NULL, _NULL] += 1
        for end in range(place + 1, min(place + _MOST_FERTILE, len(source)) + 1):
            if giver < 0 or behind[end - 1] != giver:
                break
            cepts.update(
                {(tuple(source[place:end]), target[giver], first) for first in (_NULL, before[giver])}
            )
    return cepts
