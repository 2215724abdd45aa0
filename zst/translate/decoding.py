"""What every kind of model is told, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zst.languages import Direction


@dataclass(frozen=True)
class Decoding:
    """A field is named as its option."""

    mask_rule: str | None = None  # frequency or seen; None for no mask
    beam: int | None = None  # None for the model's usual one
    nbest: int = 1
    length_penalty: float = 1.0
    keep_loops: bool = False
    pivot: str | None = None
    backend: str | None = None  # ctranslate2 where it is installed, else torch
    device: str = "auto"
    compute_type: str = "auto"
    jobs: int = 1


class Translation(NamedTuple):
    text: str
    score: float | None  # None for a blank source
    details: tuple[float | None, ...] = ()  # a statistical model's translation and language model scores


class Engine(Protocol):
    unknown_characters: int  # in the sources so far

    def prepare(self, direction: Direction) -> None:
        """Raise if it cannot translate so."""

    def translate(
        self, directions: Sequence[Direction], texts: Sequence[str], nbest: int
    ) -> list[list[Translation]]: ...
