"""From examples to tensors: buckets of like length, several to a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zst.neural.examples import Examples
from zst.neural.transformer import PAD
from zst.vocab.tokenizer import BOS, EOS, Sentences


class Batch(NamedTuple):
    sources: list[Tensor]  # by bucket: [sentences, length]
    prefixes: list[Tensor]
    targets: Tensor  # the piece after each position of the prefixes


def cut_buckets(examples: Examples, count: int) -> list[np.ndarray]:
    """`count` sets of examples, each of like lengths and of about as many pieces. None is empty."""
    sources, targets = examples.sources.lengths, examples.targets.lengths
    # Sources rise under one target length and fall under the next, so that neighbours stay alike.
    order = np.lexsort((np.where(targets % 2, sources, -sources), targets))
    order = np.resize(order, max(len(order), count))
    load = np.cumsum((sources + targets + 3)[order])
    steps = np.arange(1, count)
    cuts = np.searchsorted(load, load[-1] * steps / count)
    return np.split(order, np.maximum.accumulate(np.clip(cuts - steps, 0, len(order) - count)) + steps)


def target_pieces(examples: Examples, buckets: Sequence[np.ndarray]) -> int:
    return sum(int(examples.targets.lengths[bucket].sum()) + len(bucket) for bucket in buckets)


def make_batch(examples: Examples, buckets: Sequence[np.ndarray], tags: str, device: torch.device) -> Batch:
    sources, prefixes, targets = [], [], []
    for bucket in buckets:
        chosen = examples.take(bucket)
        source, first = frame_sources(chosen.sources, chosen.tags, tags)
        framed = _framed(chosen.targets, first)
        sources.append(to_device(source, device))
        prefixes.append(to_device(framed[:, :-1], device))
        targets.append(framed[:, 1:].ravel())
    return Batch(sources, prefixes, to_device(np.concatenate(targets), device))


def frame_sources(sources: Sentences, tag_ids: np.ndarray, tags: str) -> tuple[np.ndarray, np.ndarray]:
    """The encoder's input, [sentences, length], and the decoder's first piece for each sentence."""
    if tags == "t-enc":
        return _framed(sources, tag_ids[:, 1]), np.full(len(tag_ids), BOS)
    return _framed(sources, tag_ids[:, 0]), tag_ids[:, 1]


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array.copy())
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def _framed(sentences: Sentences, first: np.ndarray) -> np.ndarray:
    """Rows of: `first`, the sentence, the end mark, padding."""
    ids, starts, lengths = sentences
    places = np.arange(lengths.max())
    framed = np.full((len(starts), len(places) + 2), PAD, np.int64)
    inside = places < lengths[:, None]
    framed[:, 0] = first
    framed[:, 1:-1][inside] = ids[(starts[:, None] + places)[inside]]
    framed[np.arange(len(starts)), lengths + 1] = EOS
    return framed
