"""From a block of rows to the rows kept and the rows rejected."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zst.denoise import filters
from zst.denoise.checked import Checked
from zst.denoise.counts import Counts
from zst.denoise.languages import language_reasons, require_known
from zst.denoise.reasons import UNKNOWN_LANGUAGE, Reason
from zst.detect.detector import load_detector
from zst.rows import Rows
from zst.writing import Suffixes, joined


@dataclass(frozen=True)
class Rules:
    detector: str = "default"
    side: str = "both"
    keep: tuple[str, ...] = ()
    min_length: int | None = None  # characters, on each side
    max_length: int | None = None
    max_ratio: float | None = None
    exclude: tuple[Path, ...] = ()
    dedupe: bool = False
    unaligned: bool = False


class Denoiser:
    """`check` may run on several blocks at once. `settle` takes them in order."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._detector = rules, load_detector(rules.detector)
        self._dropping = np.array([str(reason) not in rules.keep for reason in Reason])
        self._test_set = filters.TestSet(rules.exclude) if rules.exclude else None
        self._seen, self._suffixes = filters.Seen(), Suffixes(map(str, Reason))
        self.counts = Counts()

    def check(self, rows: Rows) -> Checked:
        rules = self._rules
        if not len(rows):
            return Checked(rows, rows.numbers, rows.numbers, None)
        if UNKNOWN_LANGUAGE not in rules.keep:
            require_known(self._detector, rows, rules.side == "both")
        off_target, wrong_source = language_reasons(self._detector, rows)
        holds = {Reason.WRONG_SOURCE: wrong_source} if rules.side == "both" else {}
        if rules.min_length or rules.max_length or rules.max_ratio:
            lengths, widths = filters.lengths(rows)
            short = lengths.min(0) < (rules.min_length or 0)
            holds[Reason.LENGTH] = short | (lengths.max(0) > (rules.max_length or np.inf))
            if rules.max_ratio:
                holds[Reason.LENGTH_RATIO] = widths.max(0) > rules.max_ratio * widths.min(0)
        if self._test_set:
            holds[Reason.TEST_OVERLAP] = self._test_set.overlaps(rows)
        reasons = off_target * self._dropping[off_target]
        for reason, marked in holds.items():
            reasons[marked & (reasons == 0) & self._dropping[reason]] = reason
        dedupe = rules.dedupe and self._dropping[Reason.DUPLICATE]
        return Checked(rows, reasons, off_target, filters.pair_hashes(rows) if dedupe else None)

    def settle(self, blocks: Iterable[Checked]) -> Iterator[Checked]:
        """Add the reasons that depend on other rows."""
        blocks = map(self._mark_duplicates, blocks)
        if self._rules.unaligned and self._dropping[Reason.UNALIGNED]:
            from zst.denoise.unaligned import mark_unaligned

            return mark_unaligned(blocks)
        return blocks

    def _mark_duplicates(self, checked: Checked) -> Checked:
        if checked.hashes is not None:
            left = np.flatnonzero(checked.reasons == 0)
            checked.reasons[left[self._seen.add(checked.hashes[left])]] = Reason.DUPLICATE
        return checked

    def split(self, checked: Checked) -> tuple[memoryview, memoryview]:
        """The rows kept, and the others with their reasons."""
        rows, reasons, off_target, _ = checked
        self.counts.add_rows(rows, reasons, off_target)
        dropped = reasons > 0
        return joined(rows.lines.take(~dropped)), self._suffixes.append(
            rows.lines.take(dropped), reasons[dropped, None]
        )
