"""Counts by direction and reason: the report, and the sum of several reports."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from zst import languages
from zst.denoise.reasons import DROPPING, Reason
from zst.errors import ZstError
from zst.languages import Direction
from zst.lines import read_lines
from zst.rows import Rows

_TARGET_NOISE = [Reason.SOURCE_COPY, Reason.SOURCE_MISALIGN, Reason.WRONG_TARGET]
_NAMES = [reason.name.lower() for reason in Reason]
# The found_ columns count a target's noise even where --keep lets it through; the rates follow from them.
_COUNTED = ["kept", *_NAMES[1:], *(f"found_{_NAMES[reason]}" for reason in _TARGET_NOISE)]
_RATES = ["off_target_pct", *(f"{_NAMES[reason]}_pct" for reason in _TARGET_NOISE)]
HEADER = ["src_lang", "tgt_lang", "n", *_COUNTED, *_RATES]


class Counts:
    def __init__(self) -> None:
        self._counts: dict[Direction, np.ndarray] = {}

    def add_rows(self, rows: Rows, reasons: np.ndarray, off_target: np.ndarray) -> None:
        size = len(rows.directions) * len(Reason)
        dropped, found = (
            np.bincount(rows.direction_ids * len(Reason) + own, minlength=size).reshape(-1, len(Reason))
            for own in (reasons, off_target)
        )
        for direction, counts in zip(
            rows.directions, np.hstack([dropped, found[:, _TARGET_NOISE]]), strict=True
        ):
            self._add(direction, counts)

    def add_report(self, path: Path) -> None:
        """Add a report's counts. The file may hold several reports, one after another."""
        for number, line in enumerate(read_lines(path), 1):
            fields = line.decode().split("\t")
            if fields == HEADER or not line.strip() or (number > 1 and fields[:2] == ["all", "*"]):
                continue
            counts = fields[3 : 3 + len(_COUNTED)]
            codes = list(filter(None, map(languages.parse, fields[:2])))
            if (
                len(fields) != len(HEADER)
                or len(codes) != 2
                or not all(c.isdecimal() and len(c) < 16 for c in counts)
            ):
                raise ZstError(
                    f"{path}:{number}: not a line of a report. Pass files from zst denoise --report."
                )
            self._add(Direction(*codes), np.array(list(map(int, counts))))

    def table(self) -> list[list[object]]:
        """The last line has the sums of the counts and, as in the paper, the means of the rates."""
        lines: list[list] = []
        for direction, counts in sorted(self._counts.items()):
            total, found = int(counts[: len(Reason)].sum()), counts[len(Reason) :].tolist()
            lines.append(
                [
                    *direction,
                    total,
                    *counts.tolist(),
                    *(100 * n / max(total, 1) for n in (sum(found), *found)),
                ]
            )
        if lines:
            columns = list(zip(*lines, strict=True))
            lines.append(
                ["all", "*", *map(sum, columns[2 : -len(_RATES)]), *map(fmean, columns[-len(_RATES) :])]
            )
        return [list(HEADER), *lines]

    def summaries(self) -> Iterator[str]:
        for direction, counts in sorted(self._counts.items()):
            reasons = ", ".join(f"{counts[reason]} {reason}" for reason in DROPPING if counts[reason])
            yield f"{direction}: kept {counts[0]} of {counts[: len(Reason)].sum()}" + (
                reasons and f"; dropped {reasons}"
            )

    def warnings(self) -> Iterator[str]:
        for direction, counts in sorted(self._counts.items()):
            wrong = (
                counts[Reason.SOURCE_MISALIGN : Reason.WRONG_SOURCE + 1].sum() + counts[Reason.SOURCE_COPY]
            )
            if 2 * wrong > counts[: len(Reason)].sum():
                yield (
                    f"warning: most {direction} rows were dropped. "
                    "Are the columns swapped, or is a language code wrong?"
                )

    def _add(self, direction: Direction, counts: np.ndarray) -> None:
        self._counts[direction] = self._counts.get(direction, 0) + counts
