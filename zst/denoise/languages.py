"""The reasons that come from a row's languages."""

import re

import numpy as np

from zst.denoise.reasons import Reason
from zst.detect.copies import copies
from zst.detect.detector import Detector
from zst.detect.verdicts import Prior, Verdict, judge
from zst.lines import Spans
from zst.rows import REF, SRC, Rows

# Crawled text strays into third languages far more often than a system's output does.
CORPUS_PRIOR = Prior(6.0, 3.0)
_SHORT_BYTES = 60
# UTF-8 that was once read as Latin-1: Ã© for é. In capitals, as in MAÇÃ», the pair can be meant.
_GARBLED = re.compile(rb"\xc3\x83\xc2(?<![A-Z\x87]...)")
_BY_VERDICT = np.array([Reason.NONE, Reason.SOURCE_MISALIGN, Reason.WRONG_TARGET, Reason.NONE])


def require_known(detector: Detector, rows: Rows, both_sides: bool) -> None:
    remedy = "Pass --keep unknown-language to let such rows through."
    rows.map_directions(
        lambda direction: [detector.require(code, remedy) for code in direction[not both_sides :]]
    )


def language_reasons(detector: Detector, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each row's reason on the target side, and whether its source is in a wrong language."""
    sources, targets, ids = rows.column(SRC), rows.column(REF), rows.direction_ids
    known = np.array([[bool(detector.columns(code)) for code in direction] for direction in rows.directions])[
        ids
    ]
    of_target = judge(detector, targets, rows.directions, ids, CORPUS_PRIOR)
    of_source = judge(
        detector, sources, [direction.reversed() for direction in rows.directions], ids, CORPUS_PRIOR
    )
    reasons = _BY_VERDICT[of_target.verdicts] * known[:, 1]
    # Two long sides that are each plainly in their own language need no comparing.
    plain = (
        (of_target.verdicts == 0) & (of_source.verdicts == 0) & (of_target.unaided + of_source.unaided == 0)
    )
    plain &= (of_target.columns != of_source.columns) & (targets.ends - targets.starts > _SHORT_BYTES)
    reasons[copies(sources, targets, of_target, ~plain)] = Reason.SOURCE_COPY
    # A number or a symbol on both sides is a sound pair.
    silent = (of_target.verdicts == Verdict.EMPTY) != (of_source.verdicts == Verdict.EMPTY)
    reasons[silent | ~sources.filled() | ~targets.filled()] = Reason.EMPTY
    wrong_source = np.isin(of_source.verdicts, (Verdict.TO_SOURCE, Verdict.TO_OTHERS)) & known[:, 0]
    if not detector.exact and b"\xc3\x83" in rows.block.data:
        places = np.array([match.start() for match in _GARBLED.finditer(rows.block.data)])
        reasons[_holding(targets, places) & (reasons == Reason.NONE)] = Reason.WRONG_TARGET
        wrong_source |= _holding(sources, places)
    return reasons, wrong_source


def _holding(texts: Spans, places: np.ndarray) -> np.ndarray:
    return np.searchsorted(places, texts.ends) > np.searchsorted(places, texts.starts)
