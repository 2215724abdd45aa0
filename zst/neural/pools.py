"""The examples of the next few steps, drawn together so that they can be sorted into buckets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zst.neural import bridging
from zst.neural.batches import cut_buckets
from zst.neural.examples import Examples, Stream
from zst.neural.settings import Plan
from zst.vocab.tokenizer import Sentences

_MOST_STEPS = 32
_MOST_TOKENS = 4_000_000


@dataclass
class Place:
    """How far the streams have been read."""

    real: int = 0
    bridge: int = 0
    steps_left: int = 0  # in the current pool


class Pools:
    def __init__(self, real: Stream, plan: Plan, buckets_a_step: int, place: Place) -> None:
        self._real, self._buckets_a_step, self._place = real, buckets_a_step, place
        self._steps = max(min(_MOST_STEPS, plan.steps // 10, _MOST_TOKENS // plan.batch_tokens), 1)
        self._tokens = self._steps * plan.batch_tokens

    def refill(self, bridge: Stream | None, make: Callable[[int, int], Examples]) -> None:
        """Draw a new pool. With `bridge`, `make(start, count)` supplies a share of it from that stream."""
        place = self._place
        count = self._real.examples_in(self._tokens * (1 - bridging.SHARE if bridge else 1))
        parts = [self._real.draw(place.real, count)]
        place.real += count
        if bridge:
            count = bridge.examples_in(self._tokens * bridging.SHARE)
            parts.append(make(place.bridge, count))
            place.bridge += count
        place.steps_left = self._steps
        self._deal(Examples.join(parts))

    def next_step(self) -> tuple[Examples, list[np.ndarray]]:
        self._place.steps_left -= 1
        return self._examples, [self._buckets[number] for number in self._hands[self._place.steps_left]]

    def tensors(self) -> dict[str, Tensor]:
        """The pool for a checkpoint: only a model that is gone could make its bridged examples again."""
        arrays = (*self._examples.sources, *self._examples.targets, self._examples.tags)
        return {str(number): torch.tensor(array) for number, array in enumerate(arrays)}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        arrays = [tensors[str(number)].numpy() for number in range(len(tensors))]
        self._deal(Examples(Sentences(*arrays[:3]), Sentences(*arrays[3:6]), arrays[6]))

    def _deal(self, examples: Examples) -> None:
        """Give each step one bucket from each band of lengths, so that every step sees the whole range."""
        generator = np.random.default_rng([*self._real.seed, self._place.real])
        self._examples = examples
        shuffled = generator.permutation(examples.size)
        count = self._steps * self._buckets_a_step
        self._buckets = [shuffled[bucket] for bucket in cut_buckets(examples.take(shuffled), count)]
        self._hands = generator.permuted(np.arange(count).reshape(-1, self._steps), axis=1).T
