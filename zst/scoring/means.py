"""The two headline figures, for texts that are already in memory."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from zst.detect import tables
from zst.detect.detector import load_detector
from zst.detect.verdicts import judge
from zst.languages import Direction
from zst.lines import Spans
from zst.scoring.quality import quality_for


def mean_bleu_and_otr(rows: Sequence[tuple[Direction, str, str]]) -> tuple[float, float | None]:
    """Means over directions, for rows of direction, reference and hypothesis.

    The rate is over the targets that the detector knows, and None if there are none or it is not installed.
    """
    bleus, rates = [], []
    for direction in sorted({row[0] for row in rows}):
        references, hypotheses = zip(*(texts for own, *texts in rows if own == direction), strict=True)
        quality = quality_for(direction.tgt)
        bleus.append(quality.scores(quality.statistics(hypotheses, [references]).sum(0))[0])
        if tables.installed("default") and (detector := load_detector()).columns(direction.tgt):
            finding = judge(detector, Spans.of(hypotheses), [direction], np.zeros(len(hypotheses), np.int64))
            rates.append(100 * float(np.mean(finding.verdicts > 0)))
    return fmean(bleus), fmean(rates) if rates else None
