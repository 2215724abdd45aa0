"""The E-step of IBM Models 3 to 5, over the neighbours of an alignment that is found by climbing."""

import math

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.smt.align.bitext import Grid
from zst.smt.align.kernels.lexical import length_of, pair_of, side_of
from zst.smt.align.parameters import IBM3, IBM4, MAX_FERTILITY, Fertile

Array = np.ndarray
_IMPOSSIBLE = -50.0  # for each word too many; finite, so that a climb can leave such an alignment
_LEAST_GAIN = math.log(1e-4)  # in the lexicon, for a neighbour to be tried
_MOST_SWEEPS = 6
_LONGEST_CLIMB = 100  # words; a climb takes cubic time, so a longer pair keeps its links
_PLACES, _FERTILITY, _FIRST, _NEXT, _TAKEN = range(5)  # the rows of `space`


@kernel
def expect(
    grid: Grid, way: int, kind: int, counted_kind: int, logs: Fertile, counts: Fertile, starts: Array,
    order: Array, space: Array, links: Array, likelihoods: Array,
) -> None:  # fmt: skip
    """Improve `links` under the model `kind`, and add counts for `counted_kind`. Without a kind, only count.

    `likelihoods` gets each sentence's log P(generated words, links | given words).
    """
    places = space[_PLACES]
    for n in range(len(grid.starts) - 1):
        width, length = length_of(grid, way, n) + 1, length_of(grid, 1 - way, n)
        if width == 1 or not length:
            continue
        own, sentence = links[side_of(grid, 1 - way).starts[n] :], (n, way, starts[n])
        for j in range(length):
            places[j] = own[j] + 1
        if not kind or max(length, width) > _LONGEST_CLIMB:
            _walk(grid, sentence, counted_kind, logs, counts, 1.0, space)
            continue
        best, total, counting = _walk(grid, sentence, kind, logs, counts, 0.0, space), 1.0, False
        for sweep in range(_MOST_SWEEPS + 1):
            # A sweep that finds nothing better has summed the neighbourhood, and the next one counts it.
            before, found = best, 1.0
            counting = counting or (sweep == _MOST_SWEEPS)
            for j in order:
                for move in range(width + j if j < length else 0):
                    other = move - width  # a word to swap with, where it is not negative
                    old, new = places[j], places[other] if other >= 0 else move
                    gain = _lexical(grid, sentence, logs, j, new) - _lexical(grid, sentence, logs, j, old)
                    if other >= 0:
                        gain += _lexical(grid, sentence, logs, other, old) - _lexical(
                            grid, sentence, logs, other, new
                        )
                    if new == old or (gain < _LEAST_GAIN and new):
                        continue
                    _move(places, j, new, other, old)
                    score = _walk(grid, sentence, kind, logs, counts, 0.0, space)
                    if score > best + 1e-6 and not counting:
                        best = score
                        continue
                    share = math.exp(min(score - best, 0.0))
                    found += share
                    if counting and share > 1e-3:
                        _walk(grid, sentence, counted_kind, logs, counts, share / total, space)
                    _move(places, j, old, other, new)
            if counting:
                break
            total, counting = found, best == before
        _walk(grid, sentence, counted_kind, logs, counts, 1 / total, space)
        likelihoods[n] = best
        for j in range(length):
            own[j] = places[j] - 1


@kernel
def score(
    grid: Grid,
    way: int,
    kind: int,
    logs: Fertile,
    counts: Fertile,
    starts: Array,
    space: Array,
    links: Array,
    out: Array,
) -> None:
    """Each sentence's log P(generated words, links | given words). `counts` only gives the shapes."""
    for n in range(len(out)):
        for j in range(length_of(grid, 1 - way, n)):
            space[_PLACES, j] = links[side_of(grid, 1 - way).starts[n] + j] + 1
        out[n] = _walk(grid, (n, way, starts[n]), kind, logs, counts, 0.0, space)


@inlined
def _move(places: Array, j: int, to: int, other: int, others_to: int) -> None:
    places[j] = to
    if other >= 0:
        places[other] = others_to


@inlined
def _lexical(grid: Grid, sentence: tuple, logs: Fertile, j: int, i: int) -> float:
    return logs.lexicon[pair_of(grid, sentence[0], sentence[1], j, i)]


@inlined
def _event(logs: Array, counts: Array, entry: int, weight: float) -> float:
    if weight:
        counts[entry] += weight
        return 0.0
    return logs[entry]


@kernel
def _walk(
    grid: Grid, sentence: tuple, kind: int, logs: Fertile, counts: Fertile, weight: float, space: Array
) -> float:
    """The log-probability of the alignment in `space`; or, with a `weight`, count its events by that much.

    C(m - f0, f0) p0^(m - 2 f0) p1^f0 * prod n(f_i | e_i) * prod t(w_j | e_a_j) * the distortions, where f are
    the fertilities. Model 3 also has prod f_i!, since it may place a cept's words in any order.
    """
    n, way, start = sentence
    width, length = length_of(grid, way, n) + 1, length_of(grid, 1 - way, n)
    places, fertility, first, following = space[_PLACES], space[_FERTILITY], space[_FIRST], space[_NEXT]
    fertility[:width], first[:width], total = 0, -1, 0.0
    for j in range(length - 1, -1, -1):
        i = places[j]
        fertility[i] += 1
        following[j], first[i] = first[i], j
        total += _event(logs.lexicon, counts.lexicon, pair_of(grid, n, way, j, i), weight)
        if kind == IBM3 and i:
            total += _event(logs.distortion, counts.distortion, start + j * width + i, weight)
            total += math.log(fertility[i]) if fertility[i] > 1 else 0.0
    spurious, plain, ways = fertility[0], length - 2 * fertility[0], 1.0
    for k in range(spurious if plain >= 0 else 0):
        ways *= (length - spurious - k) / (k + 1)
    total += (
        math.log(ways) + max(plain, 0) * logs.null[0] + spurious * logs.null[1] - min(plain, 0) * _IMPOSSIBLE
    )
    counts.null[0] += weight * max(plain, 0)
    counts.null[1] += weight * spurious
    given = side_of(grid, way).words[side_of(grid, way).starts[n] :]
    for i in range(1, width):
        word, own = given[i - 1], min(fertility[i], MAX_FERTILITY)
        total += (
            _event(logs.fertility[word], counts.fertility[word], own, weight)
            + (fertility[i] - own) * _IMPOSSIBLE
        )
    return total if kind == IBM3 else total + _place_cepts(kind, logs, counts, weight, space, width, length)


@kernel
def _place_cepts(
    kind: int, logs: Fertile, counts: Fertile, weight: float, space: Array, width: int, length: int
) -> float:
    """A cept's first word jumps from the last cept's centre, and each other from the word before it.

    Model 4 counts the jump in places. Model 5 counts vacant ones, and shares out the probability among those
    that leave room for the rest of the cept.
    """
    fertility, taken, size = space[_FERTILITY], space[_TAKEN], len(counts.distortion) // 2
    taken[:length], total, centre, vacant = 0, 0.0, -1, length
    for i in range(1, width):
        j, origin, places = space[_FIRST, i], centre, 0
        for k in range(fertility[i]):
            middle = size // 2 + size * (k > 0)
            if kind == IBM4:
                total += _event(logs.distortion, counts.distortion, middle + j - origin, weight)
            else:
                here = behind = 0
                for place in range(max(j, origin) + 1):
                    here += place <= j and not taken[place]
                    behind += place <= origin and not taken[place]
                total += _event(logs.distortion, counts.distortion, middle + here - behind, weight)
                if not weight:  # the second half of the logs holds the running sums of the probabilities
                    sums = logs.distortion[2 * size :]
                    lowest, highest = behind + 1 if k else 1, vacant - (fertility[i] - 1 - k)
                    total -= math.log(sums[middle + highest - behind] - sums[middle + lowest - behind - 1])
                taken[j], vacant = 1, vacant - 1
            places, origin, j = places + j, j, space[_NEXT, j]
        if fertility[i]:
            centre = -(-places // fertility[i])
    return total
