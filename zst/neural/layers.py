"""The Transformer's blocks.

States are packed as [tokens, width]: the padded buckets of a batch, each of sentences of like length, lie
one after another. A batch can so mix short and long sentences with hardly any padding.
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zst.neural import attention, int16
from zst.neural.settings import Architecture

Shapes = Sequence[tuple[int, int]]  # each bucket's [sentences, length]


class Linear(nn.Linear):
    in_int16 = False

    def forward(self, x: Tensor) -> Tensor:
        return (int16.Linear.apply if self.in_int16 else F.linear)(x, self.weight, self.bias)


class Dropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p or x.is_cuda:
            return super().forward(x)
        # The processor's generator is slow, so each 64-bit draw serves four elements.
        draws = torch.empty(x.numel() // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws.view(x.shape) >= round(self.p * 2**16) - 2**15
        return x * kept.to(x.dtype).mul_(1 / (1 - self.p))


class Sublayer(nn.Module):
    """A branch with its norm, its last projection and its residual connection."""

    def __init__(self, shape: Architecture, inner: int, dropout: float, residual: bool = True) -> None:
        super().__init__()
        self.heads, self.pre_norm, self.residual = shape.heads, shape.norm == "pre", residual
        self.norm = nn.LayerNorm(shape.width)
        self.out = Linear(inner, shape.width)
        self.dropout = Dropout(dropout)

    def around(self, x: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        y = self.dropout(self.out(branch(self.norm(x) if self.pre_norm else x)))
        y = x + y if self.residual else y.to(x.dtype)
        return y if self.pre_norm else self.norm(y)

    def suits_kernel(self, x: Tensor, shapes: Shapes) -> bool:
        return self.training and x.is_cpu and max(length for _, length in shapes) <= attention.LONGEST

    def split(self, x: Tensor, shapes: Shapes, parts: int) -> list[Sequence[Tensor]]:
        """For each bucket, `parts` tensors of [sentences, heads, length, width / heads]."""
        buckets = x.split([rows * length for rows, length in shapes]) if len(shapes) > 1 else [x]
        return [
            [part.transpose(1, 2) for part in bucket.view(rows, length, parts, self.heads, -1).unbind(2)]
            for bucket, (rows, length) in zip(buckets, shapes, strict=True)
        ]

    def join(self, buckets: Sequence[Tensor]) -> Tensor:
        flat = [bucket.transpose(1, 2).reshape(-1, self.out.in_features) for bucket in buckets]
        return torch.cat(flat) if len(flat) > 1 else flat[0]


class FeedForward(Sublayer):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__(shape, shape.feed_forward, dropout)
        self.up = Linear(shape.width, shape.feed_forward)

    def forward(self, x: Tensor) -> Tensor:
        return self.around(x, lambda y: self.up(y).relu_())


class SelfAttention(Sublayer):
    def __init__(self, shape: Architecture, dropout: float, residual: bool = True) -> None:
        super().__init__(shape, shape.width, dropout, residual)
        self.qkv = Linear(shape.width, 3 * shape.width)

    def forward(self, x: Tensor, shapes: Shapes, visible: Sequence[Tensor] | None) -> Tensor:
        """Each token attends to the `visible` ones of its sentence, or without them to those before it."""

        def branch(y: Tensor) -> Tensor:
            qkv = self.qkv(y)
            if self.suits_kernel(qkv, shapes):
                return attention.attend(qkv, qkv, shapes, visible, self.heads)
            attended = [
                F.scaled_dot_product_attention(
                    q, k, v, visible[i] if visible else None, is_causal=not visible
                )
                for i, (q, k, v) in enumerate(self.split(qkv, shapes, 3))
            ]
            return self.join(attended)

        return self.around(x, branch)

    def step(self, x: Tensor, past: list[Tensor]) -> Tensor:
        """One more position. `past` holds the keys and values so far, and is extended."""

        def branch(y: Tensor) -> Tensor:
            q, *new = self.split(self.qkv(y), [(len(y), 1)], 3)[0]
            past[:] = [torch.cat(pair, 2) for pair in zip(past, new, strict=True)] if past else new
            return self.join([F.scaled_dot_product_attention(q, past[0], past[1])])

        return self.around(x, branch)


class CrossAttention(Sublayer):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__(shape, shape.width, dropout)
        self.q = Linear(shape.width, shape.width)
        self.kv = Linear(shape.width, 2 * shape.width)

    def over(
        self, x: Tensor, shapes: Shapes, encoded: Tensor, sources: Shapes, visible: Sequence[Tensor]
    ) -> Tensor:
        """`forward` on the encoder's output."""
        if not self.suits_kernel(x, [*shapes, *sources]):
            return self(x, shapes, self.remember(encoded, sources), visible)
        return self.around(
            x, lambda y: attention.attend(self.q(y), self.kv(encoded), shapes, visible, self.heads)
        )

    def remember(self, encoded: Tensor, shapes: Shapes) -> list[Sequence[Tensor]]:
        return self.split(self.kv(encoded), shapes, 2)

    def forward(
        self, x: Tensor, shapes: Shapes, memory: Sequence[Sequence[Tensor]], visible: Sequence[Tensor]
    ) -> Tensor:
        def branch(y: Tensor) -> Tensor:
            buckets = zip(self.split(self.q(y), shapes, 1), memory, visible, strict=True)
            return self.join(
                [F.scaled_dot_product_attention(q, k, v, mask) for (q,), (k, v), mask in buckets]
            )

        return self.around(x, branch)
