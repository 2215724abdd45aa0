"""The phrase table, with its smoothed probabilities and its model of reordering."""

import numpy as np

from zst.native import Kernel
from zst.smt.align.aligner import Aligned
from zst.smt.index import Index, hashes_of
from zst.smt.phrase import table as t
from zst.smt.phrase.parallel_text import ParallelText

_extract = Kernel("zst.smt.kernels.extract", "extract")
_MOST_ENTRIES = 30  # for each source phrase
_GUESSES = 3
_DISCOUNT = 0.8
_TURN_PRIOR = 1.0


def phrase_entries(text: ParallelText) -> t.Table:
    starts, ends, openings, closes, *turns = _instances(text).T
    hashes = hashes_of(text.source.words, starts, ends)
    sources, targets = Index().add(hashes), Index().add(hashes_of(text.tokens[0], openings, closes))
    pairs = Index().add(sources.astype(np.int64) << 32 | targets)
    counts = np.bincount(pairs)
    forward, backward = (
        _spanned(_word_logs(text, 1), openings, closes),
        _spanned(_word_logs(text, 0), starts, ends),
    )
    top, best = (
        np.full(len(counts), -np.inf),
        np.zeros(len(counts), np.int64),
    )  # a pair's best-aligned instance
    np.maximum.at(top, pairs, forward + backward)
    tops = np.flatnonzero(forward + backward == top[pairs])
    best[pairs[tops]] = tops
    edges = (
        (text.source.words[starts], text.target.words[openings]),
        (text.source.words[ends - 1], text.target.words[closes - 1]),
    )
    expected = np.hstack(
        [_turn_logs(own, pairs, best, words) for own, words in zip(turns, edges, strict=True)]
    )
    starts, ends, openings, closes = starts[best], ends[best], openings[best], closes[best]
    features = np.zeros((len(counts), t.OWN_FEATURES), np.float32)
    features[:, t.FORWARD] = _kneser_ney(counts, sources[best], targets[best])
    features[:, t.BACKWARD] = _kneser_ney(counts, targets[best], sources[best])
    features[:, t.FORWARD_WORDS], features[:, t.BACKWARD_WORDS] = forward[best], backward[best]
    features[:, t.RARITY], features[:, t.WORDS], features[:, t.PHRASES] = 1 / counts, closes - openings, 1
    features[:, t.DROPPED] = _spanned(
        np.bincount(text.links[0], minlength=len(text.source.words)) == 0, starts, ends
    )
    features[:, t.INSERTED] = _spanned(
        np.bincount(text.links[1], minlength=len(text.target.words)) == 0, openings, closes
    )
    features[:, t.NUMBERS_DIFFER] = _spanned(
        _digits(text.source_words)[text.source.words], starts, ends
    ) != _spanned(_digits(text.target_keys)[text.target.words], openings, closes)
    table = t.Table(hashes[best], openings, closes - openings, features, expected, text.tokens)
    order = np.lexsort((-features[:, :4] @ [1, 0.3, 0.3, 0.3], sources[best]))
    return table.take(order[t.ranks_within(sources[best][order]) < _MOST_ENTRIES])


def guessed_entries(text: ParallelText, phrases: t.Table, aligned: Aligned, way: int) -> t.Table:
    """The lexicon's likeliest translations of each word that never stands alone in a phrase pair."""
    words = np.arange(len(text.source_words), dtype=np.int32)
    hashes, model = hashes_of(words, words, words + 1), aligned.lexical
    lacking = (Index(phrases.sources).find(hashes) < 0) & (_digits(text.source_words) == 0)
    sources, targets = model.bitext.members[way], model.bitext.members[1 - way]
    pairs = np.flatnonzero(lacking[sources] & (model.counts[: len(sources), way] > 0.05))
    pairs = pairs[np.lexsort((-model.counts[pairs, way], sources[pairs]))]
    pairs = pairs[t.ranks_within(sources[pairs]) < _GUESSES]
    tokens = text.streams_of(text.usual_words()[targets[pairs]])
    table = t.plain_entries(hashes[sources[pairs]], np.ones(len(pairs), np.int64), tokens)
    table.features[:, [t.FORWARD_WORDS, t.BACKWARD_WORDS]] = np.log10(model.lexicon[pairs][:, [way, 1 - way]])
    table.features[:, [t.FORWARD, t.BACKWARD, t.RARITY, t.GUESSED]] = -1, -1, 1, 1
    return table


def _instances(text: ParallelText) -> np.ndarray:
    reaches = []
    for side, own, other in ((text.source, *text.links), (text.target, *text.links[::-1])):
        low, high = np.full(len(side.words), 1 << 40), np.full(len(side.words), -1)
        np.minimum.at(low, own, other)
        np.maximum.at(high, own, other)
        reaches.append(np.stack([low, high], 1))
    count = np.zeros(1, np.int64)
    for _ in range(2):  # the first pass only counts
        found, count = np.empty((count[0], 6), np.int32), np.zeros(1, np.int64)
        _extract(text.source.starts, text.target.starts, *reaches, found, count)
    return found


def _spanned(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    sums = np.r_[0, np.cumsum(values)]
    return sums[ends] - sums[starts]


def _digits(words: list[str]) -> np.ndarray:
    """A sum over each word's digits that rarely agrees for other digits, however they are grouped."""
    return np.array([sum(11 ** int(c) for c in word if c.isdecimal()) for word in words], np.int64)


def _word_logs(text: ParallelText, side: int) -> np.ndarray:
    """For each word of a side, the log of its mean probability given its linked words, or NULL."""
    own, other = (text.source.words, text.target.words)[:: -1 if side else 1]
    loose = np.setdiff1d(np.arange(len(own)), text.links[side])
    places, given = np.r_[text.links[side], loose], np.r_[other[text.links[1 - side]] + 1, 0 * loose]
    pairs = Index().add(given << 32 | own[places])
    shares = (np.bincount(pairs)[pairs] - _DISCOUNT) / np.bincount(given)[given]
    return np.log10(np.bincount(places, shares) / np.bincount(places))


def _kneser_ney(counts: np.ndarray, given: np.ndarray, made: np.ndarray) -> np.ndarray:
    freed = _DISCOUNT * np.bincount(given)[given] * np.bincount(made)[made] / max(len(counts), 1)
    return np.log10((counts - _DISCOUNT + freed) / np.bincount(given, counts)[given])


def _turn_logs(
    turns: np.ndarray, pairs: np.ndarray, best: np.ndarray, edges: tuple[np.ndarray, ...]
) -> np.ndarray:
    """Most pairs are seen once, so each leans on how the source word and the target word at its edge turn."""

    def smoothed(owners: np.ndarray, prior: np.ndarray) -> np.ndarray:
        size = (owners.max(initial=-1) + 1) * t.TURNS
        counts = np.bincount(owners * t.TURNS + turns, minlength=size).reshape(-1, t.TURNS) + prior
        return (counts / counts.sum(1, keepdims=True)).astype(np.float32)

    overall = 10 * (np.bincount(turns, minlength=t.TURNS) + 1) / (len(turns) + t.TURNS)
    prior = sum(smoothed(words, overall)[words[best]] for words in edges) * (_TURN_PRIOR / len(edges))
    return np.log10(smoothed(pairs, np.asarray(prior)))
