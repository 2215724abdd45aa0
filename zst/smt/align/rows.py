"""Rows in, their links out. Each direction is aligned apart from the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from zst.languages import Direction
from zst.rows import REF, SRC, Rows
from zst.smt.align.bitext import MAX_WORDS, Bitext


@dataclass
class SplitRows:
    lines: list[bytes] = field(default_factory=list)
    sides: tuple[list[list[str]], list[list[str]]] = field(default_factory=lambda: ([], []))
    members: dict[Direction, list[int]] = field(default_factory=dict)

    def lengths(self) -> list[tuple[int, int]]:
        return [(len(source), len(target)) for source, target in zip(*self.sides, strict=True)]

    def bitexts(self) -> Iterator[tuple[Direction, list[int], Bitext]]:
        for direction, members in self.members.items():
            yield (
                direction,
                members,
                Bitext.of(*([side[number] for number in members] for side in self.sides)),
            )


def split_rows(blocks: Iterable[Rows]) -> SplitRows:
    """Only a plain space ends a word, so that places are those that other tools count."""
    split = SplitRows()
    for rows in blocks:
        for column, side in zip((SRC, REF), split.sides, strict=True):
            for line, text in zip(rows.numbers.tolist(), rows.column(column).texts(), strict=True):
                side.append(list(filter(None, text.split(" "))))
                if len(side[-1]) > MAX_WORDS:
                    raise rows.block.fault(
                        line,
                        f"a side has over {MAX_WORDS} words. Split it, or use zst denoise --max-length.",
                    )
        for number, own in enumerate(rows.direction_ids.tolist(), len(split.lines)):
            split.members.setdefault(rows.directions[own], []).append(number)
        split.lines += rows.lines.raw()
    return split
