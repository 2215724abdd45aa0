"""The training log. Nothing here imports torch."""

from typing import NamedTuple


class Entry(NamedTuple):
    step: int
    tokens: int
    seconds: float
    phase: str  # real, bridge or average
    learning_rate: float | None = None
    loss: float | None = None
    tokens_per_second: float | None = None
    valid_loss: float | None = None
    zero_shot_bleu: float | None = None
    zero_shot_otr: float | None = None

    def line(self) -> str:
        fields = zip(self, ("", "", ".1f", "", ".3g", ".4f", ".0f", ".4f", ".2f", ".2f"), strict=True)
        return "\t".join("" if value is None else format(value, style) for value, style in fields) + "\n"


HEADER = "\t".join(Entry._fields) + "\n"
