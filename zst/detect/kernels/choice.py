"""From scores to languages: under a prior, by probability, and word by word."""

import math

import numpy as np

from zst.native.compiler import kernel

Array = np.ndarray
_NEGLIGIBLE = -9.0  # a log-probability that three decimals cannot show


@kernel
def best_with_prior(values: Array, priors: Array, prior_ids: Array, strengths: Array, best: Array) -> None:
    """best[i] = the first column with the highest values[i] + strengths[i] * priors[prior_ids[i]]."""
    for i in range(len(values)):
        row, prior, strength = values[i], priors[prior_ids[i]], strengths[i]
        top, column = np.float32(-np.inf), 0
        for n in range(len(row)):
            total = row[n] + strength * prior[n]
            if total > top:
                top, column = total, n
        best[i] = column


@kernel
def most_probable(
    values: Array, labels: Array, temperatures: Array, sums: Array, best: Array, probabilities: Array
) -> None:
    """The labels with the highest shares of softmax(values[i] / temperatures[i]), in order.

    Column n counts for labels[n], or for none where that is negative. `sums` has a place for each label.
    """
    restricted = False
    for label in labels:
        restricted |= label < 0
    for i in range(len(values)):
        row, top, total = values[i], 0.0, 0.0
        if restricted:
            top = -np.inf
            for n in range(len(sums)):
                top = max(top, row[n]) if labels[n] >= 0 else top
        # The order of runners-up needs their figures too, however small.
        floor = np.float32(top + _NEGLIGIBLE * temperatures[i] if best.shape[1] == 1 else -np.inf)
        sums[:] = -1
        leader = -1
        for n in range(len(sums)):
            if row[n] >= floor and labels[n] >= 0:
                share, label = math.exp((row[n] - top) / temperatures[i]), labels[n]
                sums[label], total = max(sums[label], 0.0) + share, total + share
                leader = label if leader < 0 or sums[label] > sums[leader] else leader
        for rank in range(best.shape[1]):
            for label in range(len(sums) if rank else 0):
                leader = label if sums[label] > sums[leader] else leader
            best[i, rank], probabilities[i, rank] = leader, sums[leader] / total
            sums[leader] = -1


@kernel
def segment(
    values: Array, bounds: Array, costs: Array, cost_ids: Array, cap: float, paths: Array, opened: Array,
    entries: Array, columns: Array,
) -> None:  # fmt: skip
    """Viterbi: each word's column, in the path with the highest sum of max(values, -cap), less its costs.

    Text i has the words from bounds[i] to bounds[i + 1]. A stretch in a column costs costs[cost_ids[i]].
    """
    for i in range(len(cost_ids)):
        cost, top = costs[cost_ids[i]], np.float32(0)
        paths[:] = -np.inf
        for word in range(bounds[i], bounds[i + 1]):
            row = values[word]
            for n in range(len(paths)):
                fresh = top - cost[n] > paths[n]
                opened[n] = word if fresh else opened[n]
                paths[n] = (top - cost[n] if fresh else paths[n]) + max(row[n], np.float32(-cap))
            top, column = np.float32(-np.inf), 0
            for n in range(len(paths)):
                if paths[n] > top:
                    top, column = paths[n], n
            columns[word], entries[word] = column, opened[column]
        end = bounds[i + 1]
        while end > bounds[i]:
            start = entries[end - 1]
            columns[start:end] = columns[end - 1]
            end = start
