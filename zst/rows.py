"""The row format: `src_lang tgt_lang src [ref [hyp ...]]`, split a block at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.languages import Direction
from zst.lines import Block, Spans

Result = TypeVar("Result")

SRC, REF, HYP = 2, 3, 4
_NAMES = ("src_lang", "tgt_lang", "src", "ref", "hyp")
_MAX_CODES_BYTES = 48  # both codes, with any spaces round them


class Columns:
    """Where the tab-separated fields of a block's lines lie."""

    def __init__(self, block: Block) -> None:
        self._lines = lines = block.lines
        self._tabs = np.append(np.flatnonzero(lines.data == 9), len(lines.data))
        bounds = np.searchsorted(self._tabs, np.append(lines.starts, len(lines.data)))
        self._first_tab = bounds[:-1]
        self.counts = np.diff(bounds) + 1

    def __getitem__(self, column: int) -> Spans:
        """Field `column` (from 0) of each line; empty where a line lacks it."""
        data, starts, ends = self._lines
        if column:
            starts = np.minimum(self._tabs.take(self._first_tab + column - 1, mode="clip") + 1, ends)
        return Spans(data, starts, np.minimum(self._tabs.take(self._first_tab + column, mode="clip"), ends))


def field_of(block: Block, column: int) -> Spans:
    """Field `column` (from 0) of each line. Only a blank line may lack it."""
    columns = Columns(block)
    short = np.flatnonzero(columns.counts <= column)
    for line, text in zip(short.tolist(), block.lines.take(short).texts(), strict=True):
        if text.strip():
            raise block.fault(line, f"{_columns(columns.counts[line])}, but -f asks for column {column + 1}.")
    return columns[column]


@dataclass(frozen=True)
class Layout:
    """What a command expects of its input."""

    columns: int = 4  # the least number, counting the two languages
    direction: Direction | None = None  # from -s and -t: the language columns are absent
    plain: bool = False  # with a direction: each line is one text, tabs and all
    skip_bad: bool = False
    remedy: str = "For files without language columns pass -s and -t."


@dataclass(frozen=True)
class Rows:
    """The rows of one block, without its header, blank lines and skipped rows."""

    block: Block
    layout: Layout
    columns: Columns
    numbers: np.ndarray  # each row's line in the block, from 0
    directions: list[Direction]
    direction_ids: np.ndarray  # each row's index into `directions`
    blank: int = 0
    malformed: int = 0

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def lines(self) -> Spans:
        return self.block.lines.take(self.numbers)

    def column(self, column: int) -> Spans:
        """A column by its place in a full row, such as `SRC`, whichever form the input has."""
        if self.layout.direction is None:
            return self.columns[column].take(self.numbers)
        return self.lines if self.layout.plain else self.columns[column - 2].take(self.numbers)

    def map_directions(self, work: Callable[[Direction], Result]) -> list[Result]:
        """`work` on each direction. An error is placed at the direction's first row."""
        results = []
        for number, direction in enumerate(self.directions):
            try:
                results.append(work(direction))
            except ZstError as error:
                raise self.block.fault(
                    self.numbers[np.argmax(self.direction_ids == number)], str(error)
                ) from None
        return results


def parse_rows(block: Block, layout: Layout) -> Rows:
    columns = Columns(block)
    count = len(columns.counts)
    if layout.direction is None:
        directions, ids = _directions(block, columns)
        needed = layout.columns
        suspects = (ids < 0) | (columns.counts < needed)
    else:
        _refuse_language_columns(block)
        directions, ids = [layout.direction], np.zeros(count, np.int64)
        needed = 1 if layout.plain else layout.columns - 2
        suspects = columns.counts < needed
    blank = malformed = 0
    for line in np.flatnonzero(suspects).tolist():
        text = block.data[block.lines.starts[line] : block.lines.ends[line]].decode()
        if not text.strip():
            blank += 1
        elif _is_header(text.split("\t", 2)):
            continue
        elif layout.skip_bad:
            malformed += 1
        else:
            raise block.fault(line, _diagnosis(text.split("\t"), needed, layout))
    numbers = np.flatnonzero(~suspects)
    used, ids = np.unique(ids[numbers], return_inverse=True)
    return Rows(block, layout, columns, numbers, [directions[i] for i in used], ids, blank, malformed)


def _directions(block: Block, columns: Columns) -> tuple[list[Direction], np.ndarray]:
    """The directions that the lines open with, and each line's index into them, or -1."""
    data, starts, _ = block.lines
    sizes = columns[1].ends - starts
    sizes[sizes > _MAX_CODES_BYTES] = 0
    width = max(int(sizes.max()), 8)
    offsets = np.arange(width)
    openings = data.take(starts[:, None] + offsets, mode="clip") * (offsets < sizes[:, None])
    # Short codes fit one integer, which sorts far faster than a string.
    keys, key_ids = np.unique(openings.view(np.uint64 if width == 8 else f"S{width}"), return_inverse=True)
    found: dict[Direction, int] = {}
    ids = []
    for key in keys:
        direction = _direction(key.tobytes().rstrip(b"\0").decode().split("\t"))
        ids.append(found.setdefault(direction, len(found)) if direction else -1)
    return list(found), np.array(ids)[key_ids.ravel()]


def _direction(fields: Sequence[str]) -> Direction | None:
    if len(fields) >= 2 and (src := languages.parse(fields[0])) and (tgt := languages.parse(fields[1])):
        return Direction(src, tgt)
    return None


def opens_with_direction(fields: Sequence[str]) -> bool:
    """Whether the fields are those of a row, or of the header."""
    return len(fields) > 2 and (_direction(fields) is not None or _is_header(fields))


def _is_header(fields: Sequence[str]) -> bool:
    return tuple(field.strip("\ufeff ").lower() for field in fields[:2]) == _NAMES[:2]


def _refuse_language_columns(block: Block) -> None:
    if block.first_line == 1:
        fields = block.data.lstrip().partition(b"\n")[0].decode().split("\t", 2)
        if opens_with_direction(fields):
            raise block.fault(0, "the input opens with two language columns, so it is rows. Drop -s and -t.")


def _diagnosis(fields: Sequence[str], needed: int, layout: Layout) -> str:
    found = _columns(len(fields))
    if layout.direction is not None:
        return f"{found}, expected at least {needed} (src, tgt). Fix the row, or pass --skip-bad."
    expected = f"{found}, expected at least {needed} ({', '.join(_NAMES[:needed])})."
    if _direction(fields):
        return f"{expected} {layout.remedy}"
    if len(fields) < needed:
        return f"{expected} {Layout.remedy}"
    code = fields[1] if languages.parse(fields[0]) else fields[0]
    return f"{code[:40]!r} is not a language code; rows open with src_lang and tgt_lang. {Layout.remedy}"


def _columns(count: int) -> str:
    return f"{count} column{'' if count == 1 else 's'}"
