"""Pairs that are in the right languages and are still not translations. The corpus is its own dictionary."""

from collections.abc import Iterable, Iterator

import numpy as np

from zst.denoise.checked import Checked
from zst.denoise.reasons import Reason
from zst.languages import Direction
from zst.rows import REF, SRC
from zst.smt.align.evidence import evidence
from zst.smt.phrase.tokens import key_of, tokenize

_WINDOW = 30_000  # rows that are aligned together, so that memory stays flat
_MOST_WORDS = 120  # of each side are looked at
_DOUBT = -1.0  # a row is dropped below this log-odds


def mark_unaligned(blocks: Iterable[Checked]) -> Iterator[Checked]:
    """Windows are counted in rows, so that block cuts leave no trace. The last one takes in the remainder."""
    waiting: list[Checked] = []
    queue: list[tuple[Checked, int, Direction, list[str], list[str]]] = []
    for checked in blocks:
        waiting.append(checked)
        rows, left = checked.rows, np.flatnonzero(checked.reasons == 0)
        sides = (map(_words, rows.column(column).take(left).texts()) for column in (SRC, REF))
        for row, source, target in zip(left.tolist(), *sides, strict=True):
            queue.append((checked, row, rows.directions[rows.direction_ids[row]], source, target))
        while len(queue) >= 1.5 * _WINDOW:
            _judge(queue[:_WINDOW])
            del queue[:_WINDOW]
            while waiting[0] is not queue[0][0]:
                yield waiting.pop(0)
    _judge(queue)
    yield from waiting


def _words(text: str) -> list[str]:
    return [key for key in map(key_of, tokenize(text)[:_MOST_WORDS]) if key[0].isalnum()]


def _judge(queue: list[tuple[Checked, int, Direction, list[str], list[str]]]) -> None:
    for direction in {entry[2] for entry in queue}:
        blocks, rows, _, sources, targets = zip(
            *(entry for entry in queue if entry[2] == direction), strict=True
        )
        for number in np.flatnonzero(evidence(sources, targets) < _DOUBT):
            blocks[number].reasons[rows[number]] = Reason.UNALIGNED
