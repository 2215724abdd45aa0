"""What defines a model and its training. Nothing here imports torch."""

from dataclasses import dataclass, replace
from typing import Any

MAX_PIECES = 256  # a longer sentence is left out of training
POSITIONS = 1024


@dataclass(frozen=True)
class Architecture:
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    tags: str = "t-enc"
    norm: str = "post"
    drop_residual: bool = False

    def has_residual(self, encoder_layer: int) -> bool:
        """Whether that layer keeps the residual connection round its self-attention."""
        return not (self.drop_residual and encoder_layer == self.encoder_layers // 2)


@dataclass(frozen=True)
class Settings:
    """Everything that the weights depend on. A field is named as its option, so a refusal can name it."""

    preset: str = "small"
    tags: str = "t-enc"
    norm: str = "post"
    drop_residual: bool = False
    one_way: bool = False
    no_bridge: bool = False
    no_kinship: bool = False
    optimizer: str = "muon"
    label_smoothing: float = 0.1
    temperature: float = 1.0
    average: int = 1
    seed: int = 1
    max_steps: int | None = None
    patience: int | None = None
    # Where these are None, the preset and the corpus decide.
    train_tokens: int | None = None
    batch_tokens: int | None = None
    learning_rate: float | None = None
    warmup: int | None = None
    dropout: float | None = None
    save_every: int | None = None

    def architecture(self) -> Architecture:
        shape = PRESETS[self.preset].architecture
        return replace(shape, tags=self.tags, norm=self.norm, drop_residual=self.drop_residual)


@dataclass(frozen=True)
class Preset:
    architecture: Architecture
    pieces: int  # when `train` builds the vocabulary
    batch_tokens: int
    muon_rate: float
    adam_rate: float
    most_tokens: int  # the cap on a budget that `train` picks
    kinship: bool = False  # whether kindred pieces learn together


PRESETS = {
    "tiny": Preset(Architecture(96, 4, 256, 2, 1), 1000, 1024, 8e-3, 3e-3, 300_000, kinship=True),
    "small": Preset(Architecture(256, 4, 1024, 3, 2), 6000, 2048, 6e-3, 1e-3, 100_000_000, kinship=True),
    "base": Preset(Architecture(512, 8, 2048, 6, 6), 32000, 32768, 2e-3, 7e-4, 5_000_000_000),
    "big": Preset(Architecture(1024, 16, 4096, 6, 6), 64000, 131072, 1e-3, 5e-4, 92_000_000_000),
}


@dataclass(frozen=True)
class Plan:
    """The settings that were left open, decided for one corpus."""

    train_tokens: int
    steps: int  # about as many as the budget lasts
    passes: float  # over the corpus
    batch_tokens: int
    learning_rate: float
    warmup: int
    dropout: float
    save_every: int


def make_plan(settings: Settings, corpus_tokens: int, valid_tokens: int, fine_tuning: bool) -> Plan:
    preset = PRESETS[settings.preset]
    batch = settings.batch_tokens or preset.batch_tokens
    if settings.train_tokens:
        tokens = settings.train_tokens
    elif settings.max_steps:
        tokens = settings.max_steps * batch
    else:
        tokens = min(max(4 * corpus_tokens, min(1000 * batch, 40 * corpus_tokens)), preset.most_tokens)
    steps = min(-(-tokens // batch), settings.max_steps or tokens)
    muon = settings.optimizer == "muon"
    rate = (preset.muon_rate if muon else preset.adam_rate) / (4 if fine_tuning else 1)
    passes = steps * batch / corpus_tokens
    # Dropout only slows a model that sees each row a few times.
    dropout = 0.1 if passes > 3 else 0.0
    # Validation then takes about 3% of the time.
    interval = min(max(10 * valid_tokens // batch, steps // 20, 10), max(steps // 2, 10), 1000)
    return Plan(
        train_tokens=tokens,
        steps=steps,
        passes=passes,
        batch_tokens=batch,
        learning_rate=_given(settings.learning_rate, rate),
        warmup=_given(settings.warmup, min(steps // (20 if muon else 8), 4000) + 1),
        dropout=_given(settings.dropout, dropout),
        save_every=_given(settings.save_every, interval),
    )


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value
