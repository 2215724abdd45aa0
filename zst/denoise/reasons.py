"""Why a row is dropped. Nothing here imports numpy, so that --help can list the reasons."""

from enum import IntEnum


class Reason(IntEnum):
    """A row gets the first that holds and is not kept. The first five exclude one another."""

    NONE = 0
    EMPTY = 1
    SOURCE_COPY = 2
    SOURCE_MISALIGN = 3
    WRONG_TARGET = 4
    WRONG_SOURCE = 5
    LENGTH = 6
    LENGTH_RATIO = 7
    TEST_OVERLAP = 8
    DUPLICATE = 9
    UNALIGNED = 10

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


DROPPING = list(Reason)[1:]
UNKNOWN_LANGUAGE = "unknown-language"  # a value of --keep, and else an error
