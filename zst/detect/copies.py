"""Whether a text repeats its source."""

import numpy as np

from zst.detect.characters import characters
from zst.detect.verdicts import Finding, Verdict
from zst.lines import Spans
from zst.native import Kernel

_likeness = Kernel("zst.detect.kernels.letters", "likeness")
_SLOTS = 1 << 17
_NEAR = 0.75  # for text that is not in the target language
_ALL_BUT_EXACT = 0.95  # for any text: a translation between close languages can be very like its source


def likeness(sources: Spans, targets: Spans) -> np.ndarray:
    """From 0 to 1, on letters alone and in lower case; -1 where neither side has a letter."""
    shares = np.empty(len(sources.starts), np.float32)
    _likeness(sources, targets, characters(), np.zeros(_SLOTS, np.int32), shares)
    return shares


def copies(sources: Spans, targets: Spans, finding: Finding, suspects: np.ndarray) -> np.ndarray:
    """Which of the rows marked in `suspects` are copies. `finding` is that of the targets."""
    rows = np.flatnonzero(suspects & (finding.verdicts != Verdict.EMPTY))
    least = np.where(finding.verdicts[rows] == Verdict.ON_TARGET, _ALL_BUT_EXACT, _NEAR)
    found = np.zeros(len(suspects), bool)
    found[rows] = likeness(sources.take(rows), targets.take(rows)) >= least
    return found
