"""Figures for single rows, which add up to those of any selection of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zst.detect.detector import Detector
from zst.languages import Direction
from zst.lines import Spans
from zst.scoring.quality import quality_for
from zst.scoring.tally import OFF_TARGET, require_target, verdicts_of

OFF = -2  # the column that marks an off-target row


class Scores(NamedTuple):
    bleu: float
    chrf: float
    otr: float


def row_figures(
    detector: Detector,
    direction: Direction,
    sources: Sequence[str],
    references: Sequence[str],
    hypotheses: Sequence[str],
) -> np.ndarray:
    """[row, figure]: the statistics of `Quality`, then whether the row is off-target, then 1."""
    require_target(detector, direction)
    ids = np.zeros(len(sources), np.int64)
    verdicts = verdicts_of(detector, Spans.of(hypotheses), Spans.of(sources), [direction], ids)[1]
    statistics = quality_for(direction.tgt).statistics(hypotheses, [references])
    return np.column_stack([statistics, np.isin(verdicts, OFF_TARGET), ids + 1])


def scores_of(direction: Direction, total: np.ndarray) -> Scores:
    """From a sum of rows' figures."""
    return Scores(*quality_for(direction.tgt).scores(total[:OFF]), 100 * int(total[OFF]) / int(total[-1]))
