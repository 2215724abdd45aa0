"""The alignment error rate against links that people made."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zst.errors import ZstError
from zst.lines import read_lines

_LINK = re.compile(r"([0-9]{1,9})([-p?])([0-9]{1,9})")
Link = tuple[int, int, int]  # the row, and the two places from 0


class Gold(NamedTuple):
    rows: int
    sure: set[Link]
    possible: set[Link]  # with the sure ones


class Accuracy(NamedTuple):
    precision: float
    recall: float
    error_rate: float


def read_gold(path: Path, lengths: Sequence[tuple[int, int]]) -> Gold:
    """A line a row: `i-j` is sure and `ipj` possible. Places count from 1, unless one is 0."""
    found: dict[Link, bool] = {}
    for number, line in enumerate(read_lines(path), 1):
        for text in line.decode().split():
            if not (match := _LINK.fullmatch(text)):
                raise ZstError(
                    f"{path}:{number}: {text[:40]!r} is not a link such as 1-2 or 1p2. Check --gold."
                )
            link = number - 1, int(match[1]), int(match[3])
            found[link] = found.get(link) or match[2] == "-"
    if not any(found.values()):
        raise ZstError(f"{path} has no sure link. Check --gold.")
    first = int(all(i and j for _, i, j in found))
    for row, i, j in found:
        if row >= len(lengths) or i - first >= lengths[row][0] or j - first >= lengths[row][1]:
            raise ZstError(
                f"{path}:{row + 1}: the input's row {row + 1} has no words {i} and {j}. Check --gold."
            )
    links = {(row, i - first, j - first): sure for (row, i, j), sure in found.items()}
    return Gold(max(found)[0] + 1, {link for link, sure in links.items() if sure}, set(links))


def accuracy(gold: Gold, alignments: Sequence[str]) -> Accuracy:
    """Percentages, from each row's links as `align` writes them."""
    ours = {
        (row, *map(int, link.split("-")))
        for row, text in enumerate(alignments[: gold.rows])
        for link in text.split()
    }
    sure, possible = len(ours & gold.sure), len(ours & gold.possible)
    error = 1 - (sure + possible) / (len(ours) + len(gold.sure))
    return Accuracy(100 * possible / max(len(ours), 1), 100 * sure / len(gold.sure), 100 * error)
