"""Label-smoothed cross-entropy, summed over a batch's target pieces."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zst.neural.batches import Batch
from zst.neural.transformer import PAD, Transformer

_SLICE = 1 << 17  # elements: a slice of the logits that stays in the processor's cache


class Objective(nn.Module):
    """The model and its loss as one module, to compile and to distribute."""

    def __init__(self, model: Transformer, smoothing: float) -> None:
        super().__init__()
        self.model, self.smoothing = model, smoothing

    def forward(self, batch: Batch, weight: Tensor) -> Tensor:
        """`weight` times the summed loss. Call `backward` on the result itself."""
        logits = self.model(batch.sources, batch.prefixes)
        if logits.is_cuda:  # torch.compile fuses this
            return weight * F.cross_entropy(
                logits.float(),
                batch.targets,
                ignore_index=PAD,
                reduction="sum",
                label_smoothing=self.smoothing,
            )
        return _InPlaceLoss.apply(logits, batch.targets, self.smoothing, weight)


class _InPlaceLoss(torch.autograd.Function):
    """Overwrites the logits with their gradient, softmax minus the smoothed target, a slice at a time."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor, smoothing: float, weight: Tensor) -> Tensor:
        pieces = logits.shape[1]
        weights, targets = ((targets != PAD) * weight)[:, None], targets.clamp(min=0)[:, None]
        right = logits.gather(1, targets).float()
        rows = max(_SLICE // pieces * torch.get_num_threads(), 8)
        offsets = []
        for part, scale in zip(logits.split(rows), weights.split(rows), strict=True):
            values = part.float()
            top, mean = values.amax(1, keepdim=True), values.mean(1, keepdim=True)
            total = values.sub_(top).exp_().sum(1, keepdim=True)
            offsets.append(top + total.log() - smoothing * mean)
            part.copy_(values.mul_(scale / total).sub_(scale * (smoothing / pieces)))
        logits.scatter_add_(1, targets, (weights * (smoothing - 1)).to(logits.dtype))
        context.gradient = logits.detach()
        return (weights * (torch.cat(offsets) - (1 - smoothing) * right)).sum()

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor, None, None, None]:
        return context.gradient, None, None, None
