"""Linear layers whose three matrix products run in int8, for processors with VNNI.

Weights, activations between layers and the optimiser stay in float32. Gradients are rounded at random, so
that they are unbiased however small an entry is beside the largest of its row.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zst.native import Kernel

_quantise, _rescale, _restore = (Kernel(f"{__name__}.kernels", n) for n in ("quantise", "rescale", "restore"))
_DITHER = 1 << 19  # longer than any row


@cache
def _dither(random: bool) -> np.ndarray:
    return np.random.default_rng(0).random(_DITHER, np.float32) if random else np.full(_DITHER, 0.5, "f")


@cache
def _zeros(size: int) -> Tensor:
    return torch.zeros(size)


class Weight:
    """A matrix in int8, with one scale. It serves until the optimiser's next step."""

    def __init__(self, weight: Tensor) -> None:
        values = weight.detach()
        low, high = torch.aminmax(values)
        self.scale = max(-low.item(), high.item()) / 126 + 1e-30
        self.rounded = _rescaled(values, np.full(len(values), 1 / self.scale, np.float32), None)


class Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, _: Tensor, bias: Tensor | None, weight: Weight) -> Tensor:
        context.x, context.scales = _rows(x, None)
        context.weight, context.has_bias = weight, bias is not None
        return _product(context.x, weight.rounded.T, context.scales, weight.scale, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        seed = int(torch.randint(1 << 20, ()))
        rounded, scales = _rows(gradient, seed)
        of_x = _product(rounded, context.weight.rounded, scales, context.weight.scale)
        # The weight's gradient sums over tokens, so both of a token's scales are folded into x.
        joint = scales * context.scales
        top = float(joint.max()) + 1e-30
        x = _rescaled(context.x, joint * np.float32(0.99 / top), seed + len(joint))
        of_weight = _product(rounded.T, x, np.ones(rounded.shape[1], np.float32), top / 0.99)
        return of_x, of_weight, gradient.sum(0) if context.has_bias else None, None


def _rows(values: Tensor, seed: int | None) -> tuple[Tensor, np.ndarray]:
    rounded, scales = np.empty(values.shape, np.int8), np.empty(len(values), np.float32)
    _quantise(values.detach().contiguous().numpy(), _dither(seed is not None), seed or 0, rounded, scales)
    return torch.from_numpy(rounded), scales


def _rescaled(values: Tensor, factors: np.ndarray, seed: int | None) -> Tensor:
    rounded = np.empty(values.shape, np.int8)
    _rescale(values.numpy(), factors, _dither(seed is not None), seed or 0, rounded)
    return torch.from_numpy(rounded)


def _product(a: Tensor, b: Tensor, scales: np.ndarray, scale: float, bias: Tensor | None = None) -> Tensor:
    products = torch._int_mm(a, b).numpy()
    _restore(products, scales, scale, (_zeros(b.shape[1]) if bias is None else bias.detach()).numpy())
    return torch.from_numpy(products.view(np.float32))
