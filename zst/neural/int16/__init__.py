"""Matrix products in 16-bit integers, for processors without AMX.

They multiply twice as many numbers an instruction as float32 does. Tensors stay in float32: each stretch of
256 numbers is rounded as it is read, with a scale of its own, to 12 bits beside the largest of them.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zst.native import Kernel
from zst.neural.int16.layout import Scratch, scratch

_multiply = Kernel(f"{__name__}.kernels", "multiply")
_WORTH_SHARING = 1 << 23  # multiplications; fewer are done before another thread would start
_NO_BIAS = np.zeros(0, np.float32)


def product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """a @ b + bias, on torch's threads. The result is the same for any number of them."""
    result = torch.empty(a.shape[0], b.shape[1])
    threads = torch.get_num_threads() if result.numel() * len(b) > _WORTH_SHARING else 1
    added = _NO_BIAS if bias is None else bias.detach().numpy()
    arguments = (*_stored(a), *_stored(b), added, result.numpy(), _scratch(threads), np.zeros(1, np.int64))
    _multiply.on_openmp_threads(torch._C.__file__, threads, *arguments)
    return result


class Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return product(x, weight.T, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = context.saved_tensors
        of_bias = gradient.sum(0) if context.needs_input_grad[2] else None
        return product(gradient, weight), product(gradient.T, x), of_bias


def _stored(matrix: Tensor) -> tuple[np.ndarray, bool]:
    """The matrix as it lies in memory, and whether that is its transpose."""
    values = matrix.detach().numpy()
    return (values.T, True) if values.flags.f_contiguous else (np.ascontiguousarray(values), False)


@cache
def _scratch(threads: int) -> Scratch:
    return scratch(threads)
