"""A test set in memory, by direction, and the groups of directions that a table reports."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from zst.errors import ZstError
from zst.languages import Direction
from zst.rows import HYP, REF, SRC, Rows
from zst.scoring.report import summary_groups

Table = list[dict[str, object]]


@dataclass
class Sample:
    """The rows of one direction."""

    sources: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    outputs: list[list[str]] = field(default_factory=list)  # each row's columns 5 and 6, if it has them


Samples = dict[Direction, Sample]


def samples_of(blocks: Iterable[Rows]) -> Samples:
    samples: Samples = {}
    for rows in blocks:
        columns = (rows.column(column).texts() for column in (SRC, REF, HYP, HYP + 1))
        counts = rows.columns.counts[rows.numbers] - HYP
        for number, count, source, reference, *outputs in zip(
            rows.direction_ids, counts, *columns, strict=True
        ):
            sample = samples.setdefault(rows.directions[number], Sample())
            sample.sources.append(source)
            sample.references.append(reference)
            sample.outputs.append(outputs[:count])
    if not samples:
        raise ZstError("the input has no rows, so there is nothing to analyse.")
    for direction, sample in samples.items():
        if not any(map(str.strip, sample.references)):
            raise ZstError(f"the {direction} rows have no references. Put them in column 4.")
    return dict(sorted(samples.items()))


def groups_of(
    directions: Collection[Direction], supervised: Collection[Direction] | None
) -> dict[tuple[str, str], list[Direction]]:
    """Each direction alone, then the groups of `score-otr`'s report, under its names for them."""
    alone: dict[tuple[str, str], list[Direction]] = {direction: [direction] for direction in directions}
    return alone | summary_groups(directions, supervised)
