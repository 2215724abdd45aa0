"""The pieces' mix of traits, as products on the device."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zst.neural.batches import to_device
from zst.neural.sparse import Sparse
from zst.neural.transformer import Transformer

# Embeddings stay this many times smaller, and the last norm makes up for it in the logits. Else they would
# soon drown the positions that are added to them.
_RESTRAINT = 2.5


class Mix:
    def __init__(self, matrix: Sparse, device: torch.device) -> None:
        self.traits = int(matrix.columns.max()) + 1
        self._forward, self._backward = _bags(matrix, device), _bags(matrix.transposed(), device)

    def gradient(self, of_embeddings: Tensor) -> Tensor:
        """That of the traits."""
        return _product(self._backward, of_embeddings)

    def move(self, embeddings: Tensor, change_of_traits: Tensor) -> None:
        embeddings.add_(_product(self._forward, change_of_traits), alpha=1 / _RESTRAINT)

    @torch.no_grad()
    def initialise(self, model: Transformer) -> None:
        """Start kindred pieces near one another."""
        table = model.embedding.weight
        traits = torch.randn(self.traits, model.shape.width).to(table.device)
        table.copy_(_product(self._forward, traits * table.std()))
        # The table also gives the logits, so the decoder would begin by repeating each piece that it is fed.
        # Alternate signs hide that piece from them.
        last = model.decoder_norm if model.shape.norm == "pre" else model.decoder[-1].feed_forward.norm
        last.get_parameter("weight").fill_(_RESTRAINT)[::2].neg_()


def _bags(matrix: Sparse, device: torch.device) -> list[Tensor]:
    starts = np.searchsorted(matrix.rows, np.arange(matrix.rows[-1] + 1))
    return [to_device(array, device) for array in (matrix.columns, starts, matrix.values.astype(np.float32))]


def _product(bags: list[Tensor], dense: Tensor) -> Tensor:
    columns, starts, values = bags
    return F.embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=values)
