"""A system's output, with whatever is known of its sources and references."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from zst.lines import Spans, read_lines
from zst.pairing import require_aligned
from zst.rows import HYP, REF, SRC, Rows, field_of


@dataclass(frozen=True)
class Output:
    """The rows of one block."""

    rows: Rows
    hypotheses: Spans
    sources: Spans | None
    references: list[Spans]


def outputs_of(
    blocks: Iterable[Rows],
    column: int | None = None,
    source: Path | None = None,
    references: Sequence[Path] = (),
) -> Iterator[Output]:
    """`column`, from 0, is the text to judge. Line-aligned files take the place of the rows' own columns."""
    paths = [*references, *filter(None, [source])]
    readers = [read_lines(path) for path in paths]
    blocks, done = iter(blocks), 0
    for rows in filter(len, blocks):
        beside = [list(islice(reader, len(rows))) for reader in readers]
        if any(len(lines) < len(rows) for lines in beside):
            counts = [
                done + len(lines) + sum(1 for _ in rest) for lines, rest in zip(beside, readers, strict=True)
            ]
            require_aligned(["the input", *paths], [done + len(rows) + sum(map(len, blocks)), *counts])
        done += len(rows)
        given = list(map(Spans.of_bytes, beside))
        if rows.layout.plain:
            judged = rows.lines if column is None else field_of(rows.block, column)
            own_source, own_references = None, []
        else:
            judged = rows.column(HYP if column is None else column)
            own_source, own_references = rows.column(SRC), [] if column in (SRC, REF) else [rows.column(REF)]
        yield Output(
            rows, judged, given[-1] if source else own_source, given[: len(references)] or own_references
        )
    require_aligned(["the input", *paths], [done, *(done + sum(1 for _ in reader) for reader in readers)])
