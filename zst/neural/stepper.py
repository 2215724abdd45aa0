"""One optimiser step, over any number of batches and processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from zst.neural.batches import make_batch, target_pieces, to_device
from zst.neural.examples import Examples
from zst.neural.loss import Objective
from zst.neural.machine import Machine
from zst.neural.mix import Mix
from zst.neural.optimizer import Optimizer
from zst.neural.settings import Plan, Settings
from zst.neural.transformer import Transformer

# Target pieces in one pass through the model, and the buckets that they are drawn from. A processor wants
# its activations in cache, and a GPU wants one large shape.
_PASSES = {"cpu": (1536, 4), "cuda": (16384, 1)}


class Stepper:
    def __init__(
        self, model: Transformer, settings: Settings, plan: Plan, machine: Machine, mix: Mix | None = None
    ) -> None:
        self.model, self._machine, self._seed = model, machine, settings.seed
        self.optimizer = Optimizer(model, settings.optimizer, plan, machine, mix)
        tokens, self._buckets_a_pass = _PASSES[machine.device.type]
        self._passes = -(-plan.batch_tokens // (tokens * machine.processes)) * machine.processes
        self.buckets = self._passes * self._buckets_a_pass  # in one step
        self._objective: Any = Objective(model, settings.label_smoothing)
        if machine.device.type == "cuda":
            self._objective.compile(dynamic=True)
        if machine.processes > 1:
            self._objective = DistributedDataParallel(self._objective, broadcast_buffers=False)
        for layer in model.linears():
            layer.in_int16 = machine.precision == "int16"

    def step(self, examples: Examples, buckets: Sequence[np.ndarray], step: int, rate: float) -> Tensor:
        """Returns this process's part of the mean loss, on the device: nothing here waits for a GPU."""
        machine = self._machine
        # DistributedDataParallel takes the mean over processes, where the sum is wanted.
        weight = to_device(
            np.array(machine.processes / target_pieces(examples, buckets), "f"), machine.device
        )
        total = torch.zeros_like(weight)
        mine = range(machine.rank, self._passes, machine.processes)
        for number in mine:
            # Seeded by pass, so that neither a restart nor the number of processes changes a random draw.
            _generator(machine.device).manual_seed(hash((self._seed, step, number)) % 2**32)
            batch = make_batch(
                examples, buckets[number :: self._passes], self.model.shape.tags, machine.device
            )
            with self._objective.no_sync() if machine.processes > 1 and number != mine[-1] else nullcontext():
                with machine.autocast():
                    loss = self._objective(batch, weight)
                loss.backward()
            total += loss.detach()
        self.optimizer.step(rate)
        return total / machine.processes


def _generator(device: torch.device) -> torch.Generator:
    return torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
