"""An encoder-decoder Transformer with one embedding table for the source, the target and the output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from zst.neural.layers import CrossAttention, Dropout, FeedForward, Linear, SelfAttention
from zst.neural.positions import position_table
from zst.neural.settings import Architecture

PAD = -1


class EncoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float, residual: bool) -> None:
        super().__init__()
        self.attention = SelfAttention(shape, dropout, residual)
        self.feed_forward = FeedForward(shape, dropout)


class DecoderLayer(EncoderLayer):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__(shape, dropout, residual=True)
        self.cross = CrossAttention(shape, dropout)


@dataclass
class DecoderState:
    """The key-value cache of one bucket. Each sentence has equally many hypotheses, side by side."""

    visible: Tensor  # [sentences, 1, 1, source length]
    memory: list[Sequence[Tensor]]  # by layer: keys and values of the source
    past: list[list[Tensor]]  # by layer: keys and values of each hypothesis
    position: int = 0

    def keep(self, sentences: Tensor | None, hypotheses: Tensor) -> None:
        if sentences is not None:
            self.visible = self.visible[sentences]
            self.memory = [[part.index_select(0, sentences) for part in layer] for layer in self.memory]
        self.past = [[part.index_select(0, hypotheses) for part in layer] for layer in self.past]


class Transformer(nn.Module):
    positions: Tensor

    def __init__(self, shape: Architecture, pieces: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = Linear(shape.width, pieces, bias=False)  # as a layer, it gives the logits
        self.encoder: Any = nn.ModuleList(
            EncoderLayer(shape, dropout, shape.has_residual(i)) for i in range(shape.encoder_layers)
        )
        self.decoder: Any = nn.ModuleList(DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers))
        self.encoder_norm, self.decoder_norm = (
            nn.LayerNorm(shape.width) if shape.norm == "pre" else nn.Identity() for _ in range(2)
        )
        self.dropout = Dropout(dropout)
        self.register_buffer("positions", torch.from_numpy(position_table(shape.width)), persistent=False)
        for layer in self.linears():
            nn.init.normal_(layer.weight, std=0.5 * layer.in_features**-0.5)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)

    def linears(self) -> list[Linear]:
        return [module for module in self.modules() if isinstance(module, Linear)]

    def forward(self, sources: Sequence[Tensor], prefixes: Sequence[Tensor]) -> Tensor:
        """Logits, [tokens, pieces], for the piece after each position of the buckets in `prefixes`."""
        encoded, visible = self.encode(sources)
        shapes = _shapes(prefixes)
        x = self._embed(prefixes)
        for layer in self.decoder:
            x = layer.attention(x, shapes, None)
            x = layer.cross.over(x, shapes, encoded, _shapes(sources), visible)
            x = layer.feed_forward(x)
        return self.embedding(self.decoder_norm(x))

    def encode(self, sources: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        visible = [(bucket != PAD)[:, None, None, :] for bucket in sources]
        x = self._embed(sources)
        for layer in self.encoder:
            x = layer.feed_forward(layer.attention(x, _shapes(sources), visible))
        return self.encoder_norm(x), visible

    def start(self, source: Tensor) -> DecoderState:
        encoded, (visible,) = self.encode([source])
        memory = [layer.cross.remember(encoded, _shapes([source]))[0] for layer in self.decoder]
        return DecoderState(visible, memory, [[] for _ in self.decoder])

    def step(self, last: Tensor, state: DecoderState) -> Tensor:
        """The states, [hypotheses, width], after each hypothesis's `last` piece."""
        x = self._embed([last[:, None]], state.position)
        state.position += 1
        beams = [(len(state.visible), len(last) // len(state.visible))]  # a beam shares its source's keys
        for layer, memory, past in zip(self.decoder, state.memory, state.past, strict=True):
            x = layer.feed_forward(
                layer.cross(layer.attention.step(x, past), beams, [memory], [state.visible])
            )
        return self.decoder_norm(x)

    def _embed(self, buckets: Sequence[Tensor], offset: int = 0) -> Tensor:
        ids = torch.cat([bucket.flatten() for bucket in buckets]).clamp(min=0)
        places = torch.cat(
            [self.positions[offset : offset + n].repeat(rows, 1) for rows, n in _shapes(buckets)]
        )
        embedded = nn.functional.embedding(ids, self.embedding.weight)
        return self.dropout(places.add(embedded, alpha=self.shape.width**0.5))


def _shapes(buckets: Sequence[Tensor]) -> list[tuple[int, int]]:
    return [(bucket.shape[0], bucket.shape[1]) for bucket in buckets]
