"""The report: a line for each direction, and means over groups of them."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from zst import __version__, languages
from zst.detect.detector import Detector
from zst.detect.verdicts import Verdict
from zst.errors import ZstError
from zst.languages import Direction
from zst.model_folder import ModelFolder
from zst.scoring.tally import Tally

_Z = 1.959964  # a 95% interval


class Line(NamedTuple):
    """Rates are percentages. A figure that cannot be computed is None."""

    src_lang: str
    tgt_lang: str
    n: int
    otr: float
    to_source: float | None
    to_others: float | None
    empty: float | None
    copy: float | None
    mixed: float | None
    undecided: float | None
    otr_low: float
    otr_high: float
    ref_otr: float | None
    otr_langid: float | None
    bleu: float | None
    chrf: float | None


@dataclass
class Report:
    tallies: dict[Direction, Tally] = field(default_factory=dict)

    def add(self, tallies: Mapping[Direction, Tally]) -> None:
        for direction, tally in tallies.items():
            self.tallies.setdefault(direction, Tally()).add(tally)

    def directions(self) -> dict[Direction, Line]:
        if not self.tallies:
            raise ZstError("the input has no rows, so there is no rate to give.")
        return {direction: _line(direction, self.tallies[direction]) for direction in sorted(self.tallies)}

    def lines(self, supervised: Collection[Direction] | None = None) -> list[Line]:
        own = self.directions()
        groups: dict[tuple[str, str], list[Line]] = {}
        for target in sorted({direction.tgt for direction in own}):
            if len(members := [line for direction, line in own.items() if direction.tgt == target]) > 1:
                groups["*", target] = members
        for names, directions in summary_groups(own, supervised).items():
            groups[names] = [own[direction] for direction in directions]
        return [*own.values(), *(_mean(*names, members) for names, members in groups.items())]

    def signature(self, detector: Detector) -> dict[str, str]:
        signature = {"zst": __version__, "detector": f"{detector.name}|model:{detector.signature}"}
        scored = sorted(
            {(d.tgt, tally.references) for d, tally in self.tallies.items() if tally.counts["ref_n"]}
        )
        if scored:
            from zst.scoring.quality import quality_for

            signed = zip(
                *(quality_for(target).signatures(references) for target, references in scored), strict=True
            )
            signature |= {
                name: " ".join(dict.fromkeys(own)) for name, own in zip(("bleu", "chrf"), signed, strict=True)
            }
        return signature


def summary_groups(
    directions: Collection[Direction], supervised: Collection[Direction] | None
) -> dict[tuple[str, str], list[Direction]]:
    """The directions of each closing line of a report, by its first two columns. None is empty."""
    groups: dict[tuple[str, str], list[Direction]] = {}
    if supervised is not None:
        groups["supervised", "*"] = [direction for direction in directions if direction in supervised]
        groups["zero-shot", "*"] = [direction for direction in directions if direction not in supervised]
    groups["all", "*"] = list(directions)
    return {name: members for name, members in groups.items() if members}


def supervised_among(
    directions: Iterable[Direction], model: ModelFolder | None, hub: str | None
) -> set[Direction] | None:
    """Those from or into `hub`, else those that `model` was trained on. None if neither is given."""
    if hub:
        return {d for d in directions if languages.base(hub) in map(languages.base, d)}
    return listed(directions, model, model.directions) if model else None


def listed(directions: Iterable[Direction], model: ModelFolder, own: Collection[Direction]) -> set[Direction]:
    """The directions that are among `own`, which are in the model's codes."""
    return {d for d in directions if tuple(languages.closest(code, model.languages) for code in d) in own}


def _line(direction: Direction, tally: Tally) -> Line:
    counts = tally.counts

    def rate(name: str, total: str = "n") -> float | None:
        return 100 * counts[name] / counts[total] if name in counts and counts[total] else None

    bleu = chrf = None
    if counts["ref_n"]:
        from zst.scoring.quality import quality_for

        bleu, chrf = quality_for(direction.tgt).scores(tally.statistics)
    return Line(
        *direction,
        counts["n"],
        100 * counts["off"] / counts["n"],
        rate(Verdict.TO_SOURCE.name),
        rate(Verdict.TO_OTHERS.name),
        rate(Verdict.EMPTY.name),
        rate("copy"),
        rate("mixed"),
        rate(Verdict.UNDECIDED.name),
        *_wilson(counts["off"], counts["n"]),
        rate("ref_off", "ref_n"),
        rate("off_langid"),
        bleu,
        chrf,
    )


def _wilson(hits: int, n: int) -> tuple[float, float]:
    middle, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4)
    return max(100 * (middle - spread) / (n + _Z**2), 0.0), min(100 * (middle + spread) / (n + _Z**2), 100.0)


def _mean(src_lang: str, tgt_lang: str, lines: Sequence[Line]) -> Line:
    """A figure that one direction lacks is lacking in the mean, which would else be over other directions."""
    means = (None if None in figures else fmean(figures) for figures in list(zip(*lines, strict=True))[3:])
    mean = Line(src_lang, tgt_lang, sum(line.n for line in lines), *means)  # type: ignore[arg-type]
    # The directions' errors are taken as independent, so their distances to each bound add in squares.
    return mean._replace(
        otr_low=max(mean.otr - math.hypot(*(line.otr - line.otr_low for line in lines)) / len(lines), 0.0),
        otr_high=min(
            mean.otr + math.hypot(*(line.otr_high - line.otr for line in lines)) / len(lines), 100.0
        ),
    )
