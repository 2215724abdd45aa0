"""Muon for the matrices inside the layers, AdamW for the rest, and their learning-rate schedules."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from zst.neural import int16
from zst.neural.machine import Machine
from zst.neural.mix import Mix
from zst.neural.settings import Plan
from zst.neural.transformer import Transformer

# Minimax odd quintics: one after another they take every singular value in [0.012, 1] into [0.77, 1.24].
_QUINTICS = ((7.8659, -21.9975, 15.6024), (3.495, -2.5206, 0.4826), (2.5316, -1.8124, 0.4092))
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 1.0


def orthogonalise(x: Tensor, multiply: Callable[[Tensor, Tensor], Tensor] = torch.matmul) -> Tensor:
    """About U V' for each matrix U S V' of [..., rows, columns], where rows <= columns."""
    # On a wide matrix it is cheaper to run all steps on the Gram matrix, but bf16's errors would grow there.
    together = x.dtype == torch.float32 and x.shape[-1] > x.shape[-2]
    for number, quintics in enumerate([_QUINTICS] if together else [(quintic,) for quintic in _QUINTICS]):
        gram, product = multiply(x, x.mT), None
        if number == 0:
            bound = torch.linalg.matrix_norm(gram, keepdim=True) + 1e-30  # of the top eigenvalue
            gram /= bound
        for step, (a, b, c) in enumerate(quintics):
            factor = multiply(gram, gram).mul_(c).add_(gram, alpha=b)
            factor.diagonal(dim1=-2, dim2=-1).add_(a)
            product = factor if product is None else multiply(factor, product)
            if step + 1 < len(quintics):
                gram = multiply(multiply(factor, gram), factor)
        assert product is not None
        x = multiply(product * bound.rsqrt() if number == 0 else product, x)
    return x


class Optimizer:
    """`state` holds all that a checkpoint needs. With a `mix`, AdamW moves the embeddings' traits."""

    def __init__(self, model: Transformer, kind: str, plan: Plan, machine: Machine, mix: Mix | None) -> None:
        self._kind, self._plan, self._machine, self._mix = kind, plan, machine, mix
        self._embeddings = model.embedding.weight
        self._parameters = list(model.parameters())
        self.state: dict[str, Tensor] = {}
        self._matrices: dict[str, list[Tensor]] = {}  # of one shape, so that they are orthogonalised together
        self._others: dict[str, Tensor] = {}
        for name, parameter in model.named_parameters():
            if kind == "muon" and parameter.ndim == 2 and parameter is not model.embedding.weight:
                self._matrices.setdefault("muon.{}x{}".format(*parameter.shape), []).append(parameter)
            elif mix and parameter is model.embedding.weight:
                self._others["traits"] = parameter.new_zeros(
                    mix.traits, parameter.shape[1]
                )  # a step's change
            else:
                self._others[name] = parameter
        for name, tensor in self._others.items():
            self.state[f"mean.{name}"] = torch.zeros_like(tensor)
            self.state[f"square.{name}"] = torch.zeros_like(tensor)
            self.state[f"steps.{name}"] = tensor.new_zeros(())
        for key, group in self._matrices.items():
            self.state[key] = group[0].new_zeros(len(group), *group[0].shape)

    def rate(self, step: int, progress: float) -> float:
        """After a linear warm-up, Muon's rate falls linearly to nothing, and Adam's as 1 / sqrt(step)."""
        warm = (step + 1) / self._plan.warmup
        factor = min(warm, 1.0, 1.25 * (1 - progress)) if self._kind == "muon" else min(warm, warm**-0.5)
        return self._plan.learning_rate * factor

    @torch.no_grad()
    def step(self, rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM, foreach=True)
        if self._mix:
            self._others["traits"].zero_().grad = self._mix.gradient(*_gradients([self._embeddings]))
        self._adam(rate)
        if self._mix:
            self._mix.move(self._embeddings, self._others["traits"])
        for key, group in self._matrices.items():
            # A processor is quickest on a matrix that stays in its cache, and a GPU on all of them at once.
            size = len(group) if group[0].is_cuda else 1
            for start in range(0, len(group), size):
                self._muon(group[start : start + size], self.state[key][start : start + size], rate)
        for parameter in self._parameters:
            parameter.grad = None

    def _adam(self, rate: float) -> None:
        from torch.optim.adamw import adamw

        parameters = list(self._others.values())
        means, squares, steps = (
            [self.state[f"{part}.{name}"] for name in self._others] for part in ("mean", "square", "steps")
        )
        adamw(
            parameters, _gradients(parameters), means, squares, [], steps, fused=True, amsgrad=False,
            beta1=0.9, beta2=0.98, lr=rate, weight_decay=0.0, eps=1e-9, maximize=False,
        )  # fmt: skip

    def _muon(self, matrices: Sequence[Tensor], momentum: Tensor, rate: float) -> None:
        gradients = torch.stack(_gradients(matrices))
        momentum.lerp_(gradients, 1 - _MOMENTUM)
        ahead = gradients.lerp_(momentum, _MOMENTUM).to(self._machine.dtype)  # Nesterov
        rows, columns = matrices[0].shape
        multiply = _each_in_int16 if self._machine.precision == "int16" else torch.matmul
        updates = orthogonalise(ahead.mT, multiply).mT if rows > columns else orthogonalise(ahead, multiply)
        size = 0.2 * max(rows, columns) ** 0.5  # that of AdamW's updates, so that one rate serves both
        for matrix, update in zip(matrices, updates, strict=True):
            matrix.mul_(1 - rate * _WEIGHT_DECAY).add_(update, alpha=-rate * size)


def _each_in_int16(a: Tensor, b: Tensor) -> Tensor:
    return int16.product(a.squeeze(0), b.squeeze(0))[None]


def _gradients(parameters: Sequence[Tensor]) -> list[Tensor]:
    return [parameter.grad for parameter in parameters if parameter.grad is not None]
