"""Verdicts on a block of output, and their counts by direction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from zst.detect import tables
from zst.detect.copies import copies
from zst.detect.detector import Detector, load_detector
from zst.detect.identify import UNDETERMINED
from zst.detect.mixing import Stretch, find_mixing
from zst.detect.verdicts import Finding, Verdict, judge
from zst.languages import Direction
from zst.lines import Spans
from zst.scoring.output import Output
from zst.writing import Suffixes

OFF_TARGET = (Verdict.TO_SOURCE, Verdict.TO_OTHERS, Verdict.EMPTY)


class Mixed(NamedTuple):
    file: str
    line: int
    text: str
    stretches: list[Stretch]


@dataclass
class Tally:
    """What has been counted of one direction. A name that `counts` lacks could not be counted."""

    counts: Counter[str] = field(default_factory=Counter)
    statistics: np.ndarray = field(default_factory=lambda: np.zeros((), np.int64))  # of `Quality`
    references: int = 0  # for each row
    mixed: list[Mixed] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.statistics = self.statistics + other.statistics
        self.references = other.references
        self.mixed += other.mixed


class Scorer:
    def __init__(self, detector: str = "default", keep_mixed: bool = False) -> None:
        self.detector, self._keep_mixed = load_detector(detector), keep_mixed

    def annotate(self, output: Output) -> tuple[memoryview, dict[Direction, Tally]]:
        """Each row with its language and verdict, and tallies of the verdicts alone."""
        rows, detector = output.rows, self.detector
        finding, verdicts = self._verdicts(output, output.hypotheses)
        # A variety is called by its own code where the row asks for it.
        wanted = np.array(
            [[code in map(str, direction) for code in detector.codes] for direction in rows.directions]
        )
        names = [*detector.labels, *detector.codes, UNDETERMINED]
        ids = finding.columns + len(detector.labels) * wanted[rows.direction_ids, finding.columns]
        ids[finding.verdicts == Verdict.EMPTY] = len(names) - 1
        suffixes = Suffixes([*names, *map(str, Verdict)])
        lines = suffixes.append(rows.lines, np.column_stack([ids, len(names) + verdicts]))
        return lines, _tallies(output, _verdict_marks(verdicts))

    def tally(self, output: Output) -> dict[Direction, Tally]:
        rows, hypotheses = output.rows, output.hypotheses
        finding, verdicts = self._verdicts(output, hypotheses)
        mixed = self._mixing(output, finding)
        marks = _verdict_marks(verdicts) | {"mixed": np.isin(np.arange(len(rows)), list(mixed))}
        if output.sources is not None:
            marks["copy"] = copies(output.sources, hypotheses, finding, marks["n"])
        for number, reference in enumerate(output.references):
            given = reference.filled()
            off = given & np.isin(self._verdicts(output, reference)[1], OFF_TARGET)
            marks["ref_n"] = given + (marks["ref_n"] if number else 0)
            marks["ref_off"] = off + (marks["ref_off"] if number else 0)
        paper = load_detector("langid") if tables.installed("langid") else None
        if paper:
            marks["off_langid"] = judge(paper, hypotheses, rows.directions, rows.direction_ids).verdicts > 0
        tallies = _tallies(output, marks)
        for number, (direction, tally) in enumerate(tallies.items()):
            if paper and not paper.columns(direction.tgt):
                del tally.counts["off_langid"]
            if not self.detector.columns(direction.src):
                del tally.counts[Verdict.TO_SOURCE.name]
            if output.references:
                tally.statistics = _statistics(
                    output, direction, np.flatnonzero(rows.direction_ids == number)
                )
                tally.references = len(output.references)
        for row, text in zip(mixed, hypotheses.take(np.array(list(mixed), int)).texts(), strict=True):
            if self._keep_mixed:
                place = rows.block.name, rows.block.first_line + int(rows.numbers[row])
                tallies[rows.directions[rows.direction_ids[row]]].mixed.append(
                    Mixed(*place, text, mixed[row])
                )
        return tallies

    def _verdicts(self, output: Output, texts: Spans) -> tuple[Finding, np.ndarray]:
        rows = output.rows
        rows.map_directions(lambda direction: require_target(self.detector, direction))
        return verdicts_of(self.detector, texts, output.sources, rows.directions, rows.direction_ids)

    def _mixing(self, output: Output, finding: Finding) -> dict[int, list[Stretch]]:
        rows, detector = output.rows, load_detector()  # langid's scores for single words are too weak
        if detector is not self.detector:
            finding = judge(detector, output.hypotheses, rows.directions, rows.direction_ids)
        return find_mixing(detector, output.hypotheses, rows.directions, rows.direction_ids, finding.columns)


def verdicts_of(
    detector: Detector, texts: Spans, sources: Spans | None, directions: Sequence[Direction], ids: np.ndarray
) -> tuple[Finding, np.ndarray]:
    """As `judge`, but a text without letters is undecided where its source has none either."""
    finding = judge(detector, texts, directions, ids)
    verdicts = finding.verdicts.copy()
    if sources is not None:
        silent = np.flatnonzero(verdicts == Verdict.EMPTY)
        also = judge(detector, sources.take(silent), directions, ids[silent]).verdicts == Verdict.EMPTY
        verdicts[silent[also]] = Verdict.UNDECIDED
    return finding, verdicts


def require_target(detector: Detector, direction: Direction) -> None:
    detector.require(direction.tgt, "Leave that direction out.")


def _verdict_marks(verdicts: np.ndarray) -> dict[str, np.ndarray]:
    marks = {verdict.name: verdicts == verdict for verdict in Verdict}
    return marks | {"n": np.ones(len(verdicts), bool), "off": np.isin(verdicts, OFF_TARGET)}


def _tallies(output: Output, marks: dict[str, np.ndarray]) -> dict[Direction, Tally]:
    sums = {
        name: np.bincount(output.rows.direction_ids, marked).astype(int).tolist()
        for name, marked in marks.items()
    }
    return {
        direction: Tally(Counter({name: counts[number] for name, counts in sums.items()}))
        for number, direction in enumerate(output.rows.directions)
    }


def _statistics(output: Output, direction: Direction, members: np.ndarray) -> np.ndarray:
    from zst.scoring.quality import quality_for

    hypotheses, *references = (side.take(members).texts() for side in (output.hypotheses, *output.references))
    return quality_for(direction.tgt).statistics(hypotheses, references).sum(0)
