"""A command's input, with its progress and its count of skipped lines, and its output."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from zst.lines import Block, read_blocks
from zst.parallel import ordered_map
from zst.rows import Layout, Rows, parse_rows

log = logging.getLogger("zst")
Result = TypeVar("Result")


def blocks_of(files: Sequence[Path]) -> Iterator[Block]:
    """The input, with a progress bar where that cannot get among data on the terminal."""
    if not sys.stderr.isatty() or sys.stdout.isatty():
        yield from read_blocks(files)
        return
    from tqdm import tqdm

    with tqdm(unit=" lines", unit_scale=True, delay=2, leave=False) as bar:
        for block in read_blocks(files):
            yield block
            bar.update(len(block.lines.ends))


def map_rows(
    work: Callable[[Rows], Result], blocks: Iterable[Block], layout: Layout, jobs: int = 1
) -> Iterator[Result]:
    """`work` on each block's rows, in order. At the end it says how many lines were skipped."""

    def parse_and_work(block: Block) -> tuple[int, int, Result]:
        rows = parse_rows(block, layout)
        return rows.blank, rows.malformed, work(rows)

    blank = malformed = 0
    for block_blank, block_malformed, result in ordered_map(parse_and_work, blocks, jobs):
        blank, malformed = blank + block_blank, malformed + block_malformed
        yield result
    for count, kind in ((blank, "blank line"), (malformed, "malformed row")):
        if count:
            log.info("skipped %d %s%s", count, kind, "s" * (count > 1))


def rows_of(files: Sequence[Path], layout: Layout) -> Iterator[Rows]:
    return map_rows(lambda rows: rows, blocks_of(files), layout)


def write(data: bytes | memoryview) -> None:
    rest = memoryview(data)
    while rest:  # under PYTHONUNBUFFERED the stream is raw, and may take only a part
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()
