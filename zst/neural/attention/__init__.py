"""Attention for training on a processor. On sentences, torch's spends most of its time setting up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zst.native import Kernel

LONGEST = 96  # pieces; beyond, matrix products win
_attend = Kernel(f"{__name__}.kernels", "attend")
_attend_backward = Kernel(f"{__name__}.kernels", "attend_backward")


def attend(
    queries: Tensor,
    memory: Tensor,
    shapes: Sequence[tuple[int, int]],
    visible: Sequence[Tensor] | None,
    heads: int,
) -> Tensor:
    """Packed [q ...] over packed [... k v], which may be one tensor. Without `visible` it is causal."""
    rows, counts = np.array(shapes).T
    counts = slots = lengths = counts.repeat(rows)
    if visible:
        slots = np.repeat([mask.shape[-1] for mask in visible], rows)
        lengths = np.concatenate([mask.numpy().sum((1, 2, 3)) for mask in visible])
    sizes = heads * counts * lengths
    places = np.stack(
        [counts.cumsum() - counts, counts, slots.cumsum() - slots, lengths, sizes.cumsum() - sizes], 1
    )
    separate = None if memory is queries else memory.float()
    return _Attention.apply(queries.float(), separate, places, not visible, heads, sizes.sum())


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        queries: Tensor,
        memory: Tensor | None,
        places: np.ndarray,
        causal: bool,
        heads: int,
        size: int,
    ) -> Tensor:
        out = queries.new_zeros(len(queries), queries.shape[1] // (3 if memory is None else 1))
        inputs = _arrays([queries] if memory is None else [queries, memory])
        head = (0,) * (out.shape[1] // heads)
        context.arguments = (
            inputs[0],
            inputs[-1],
            places,
            causal,
            head,
            np.empty(size, np.float32),
            out.numpy(),
        )
        _run(_attend, *context.arguments)
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, memory = context.arguments[:2]
        found = [torch.zeros(own.shape) for own in ([queries] if memory is queries else [queries, memory])]
        _run(_attend_backward, *context.arguments, *_arrays([gradient.contiguous(), found[0], found[-1]]))
        return *found, *[None] * (6 - len(found))


def _arrays(tensors: Sequence[Tensor]) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


def _run(kernel: Kernel, *arguments: Any) -> None:
    kernel.on_openmp_threads(torch._C.__file__, torch.get_num_threads(), *arguments, np.zeros(1, np.int64))
