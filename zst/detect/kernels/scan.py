"""Every language's score for each text. This one kernel serves both detectors."""

import numpy as np

from zst.detect import kernels as k
from zst.detect.kernels import Scores, Scratch, Tables, utf8
from zst.detect.kernels.row_sums import ROWS_AT_ONCE, add_rows
from zst.lines import Spans
from zst.native.compiler import kernel
from zst.native.intrinsics import prefetch

_MEMORY = 8  # bytes; the automaton's state depends on no more
_AHEAD = 12  # rows of costs that are fetched before they are summed
_W, _SLASH = b"w/"  # a URL has www or //


@kernel
def score(
    texts: Spans, tables: Tables, characters: np.ndarray, opening: int, scratch: Scratch, out: Scores
) -> None:
    """out.values[i] = bias - unit * sum over features of factors[count] * costs[feature], less its maximum.

    With factors the text is folded, and a capital at its start counts for `opening`. Without them it is
    read as it is, and each occurrence of a feature counts once.
    """
    damped = len(tables.factors) > 0
    first, count = 0, len(texts.starts)
    for _ in range(count):
        last = size = 0
        while first + last < count and size < k.BATCH_BYTES:
            text = texts.data[texts.starts[first + last] : texts.ends[first + last]]
            if damped:
                flags, written = _fold(text, characters, opening, scratch.text[size:], scratch.weights[size:])
            else:
                flags, written = k.LETTER, _copy(text, scratch.text[size:])
            out.flags[first + last], out.sizes[first + last] = flags, len(text)
            scratch.text[size + written] = k.SEPARATOR
            scratch.ends[last] = size + written
            size, last = size + written + 1, last + 1
        _walk(scratch.text, size, tables.moves, scratch.features)
        for n in range(last):
            start, end = scratch.ends[n - 1] + 1 if n else 0, scratch.ends[n]
            features, weights = scratch.features[start:end], scratch.weights[start:end]
            if damped and not out.flags[first + n] & k.LOWER:  # capitals throughout mark no names
                weights[:] = k.WORD
            kept = _count(features, weights, tables.factors, scratch) if damped else _present(features)
            _sum(features[:kept], tables, scratch, out.values[first + n])
        first += last
        if first == count:
            break


@kernel
def _fold(
    data: np.ndarray, characters: np.ndarray, opening: int, text: np.ndarray, weights: np.ndarray
) -> tuple:
    """Write the text in lower case between two spaces, with each byte's weight. Returns flags and size."""
    flags = before = at = 0
    size, weight, capital = 1, k.WORD, opening
    text[0], weights[0] = 32, weight
    while at < len(data):
        entry, at = utf8.read(data, at, characters)
        flags |= entry | (k.UNTIDY if entry & (before & (k.COMPOSES_LEFT | k.MARKUP_LEFT)) << 1 else 0)
        if size > 2 and text[size - 1] == text[size - 2] == entry & k.CODE == _W:
            flags |= k.UNTIDY
        if before & k.CODE == entry & k.CODE == _SLASH:
            flags |= k.UNTIDY
        # A word's first letter sets its weight, which holds up to and including the space after it.
        own = capital if entry & k.UPPER else k.WORD
        opens = (entry & k.LETTER != 0) & (
            (before & (k.UPPER | k.LOWER) == 0) | (entry & (k.UPPER | k.LOWER) == 0)
        )
        weight = own if opens else weight
        capital = k.NAME if opens else capital
        for n in range(4):
            weights[np.uint64(size + n)] = weight
        size, before = utf8.write(entry & k.CODE, text, size), entry
    text[size], weights[size] = 32, weight
    return flags & ~k.CODE, size + 1


@kernel
def _copy(data: np.ndarray, text: np.ndarray) -> int:
    for n in range(len(data)):
        text[n] = data[n]
    return len(data)


@kernel
def _walk(text: np.ndarray, size: int, moves: np.ndarray, features: np.ndarray) -> None:
    """The feature that ends at each byte.

    A move is a cache miss, so several lanes walk the text at once. A lane's first features may be wrong,
    and the lane before it runs on to overwrite them.
    """
    length = -(-size // k.LANES)
    rows = features[len(features) - k.LANES :]
    rows[:] = 0
    for step in range(length + _MEMORY):
        for lane in range(k.LANES):
            at = np.uint64(lane * length + step)
            move = np.uint32(moves[np.int64(rows[lane]) << 8 | text[at]])
            row = np.uint32(move // np.uint32(k.FEATURES))
            rows[lane], features[at] = row, move - row * np.uint32(k.FEATURES)


@kernel
def _count(features: np.ndarray, weights: np.ndarray, factors: np.ndarray, scratch: Scratch) -> int:
    """Move the distinct features to the front, and put each one's factor in `scratch.factors`."""
    counts, kept = scratch.counts, np.uint64(0)
    for n in range(len(features)):
        feature = features[n]
        features[kept] = feature
        kept += np.uint64(counts[feature] == 0)
        counts[feature] = min(counts[feature] + weights[n], 255)
    for n in range(np.int64(kept)):
        scratch.factors[n] = factors[counts[features[n]]]
        counts[features[n]] = 0
    return np.int64(kept)


@kernel
def _present(features: np.ndarray) -> int:
    """Move the features other than 0 to the front."""
    kept = np.uint64(0)
    for n in range(len(features)):
        features[kept] = features[n]
        kept += np.uint64(features[n] != 0)
    return np.int64(kept)


@kernel
def _sum(features: np.ndarray, tables: Tables, scratch: Scratch, values: np.ndarray) -> None:
    totals, width = scratch.totals, tables.costs.shape[1]
    totals[:] = 0
    for start in range(0, len(features), ROWS_AT_ONCE):
        for feature in features[start + _AHEAD * (start > 0) : start + ROWS_AT_ONCE + _AHEAD]:
            for offset in (0, 64, 128):
                prefetch(tables.costs, feature * width + offset)
        add_rows(tables.costs, features[start : start + ROWS_AT_ONCE], scratch.factors[start:], totals)
    # Costs are never negative, so as integers they keep their order, and the minimum vectorises.
    for n in range(width):
        totals[n] = tables.unit * totals[n] - tables.bias[n]
    bits, least = totals.view(np.int64), 2**63 - 1
    for n in range(width):
        least = min(least, bits[n])
    best = np.int64(least).view(np.float64)
    for n in range(width):
        values[n] = best - totals[n]
