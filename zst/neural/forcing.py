"""What a model expects at each step of a text that it is made to write."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from zst.neural.batches import cut_buckets, make_batch, target_pieces, to_device
from zst.neural.examples import Examples
from zst.neural.transformer import PAD, Transformer

_BATCH_PIECES = 1024


class Steps(NamedTuple):
    """One entry for each piece of the texts, and for their end marks."""

    places: np.ndarray  # in its text, from 0
    probabilities: np.ndarray  # of the piece
    masses: np.ndarray  # of all allowed pieces
    allowed: np.ndarray  # whether the piece is

    @property
    def masked(self) -> np.ndarray:
        """The piece's probability under the softmax over the allowed pieces."""
        return self.allowed * self.probabilities / np.maximum(self.masses, np.finfo(np.float32).tiny)


def force(model: Transformer, examples: Examples, allowed: np.ndarray) -> Steps:
    return Steps(*map(np.concatenate, zip(*_batches(model, examples, allowed), strict=True)))


@torch.no_grad()
def _batches(model: Transformer, examples: Examples, allowed: np.ndarray) -> Iterator[Steps]:
    device = model.positions.device
    ids = to_device(allowed, device)
    count = -(-target_pieces(examples, [np.arange(examples.size)]) // _BATCH_PIECES)
    for bucket in cut_buckets(examples, min(count, examples.size)):
        batch = make_batch(examples, [bucket], model.shape.tags, device)
        real = batch.targets != PAD
        pieces, spread = batch.targets[real], model(batch.sources, batch.prefixes)[real].softmax(1)
        places = real.nonzero()[:, 0] % batch.prefixes[0].shape[1]
        parts = (
            places,
            spread.gather(1, pieces[:, None])[:, 0],
            spread[:, ids].sum(1),
            torch.isin(pieces, ids),
        )
        yield Steps(*(part.cpu().numpy() for part in parts))
