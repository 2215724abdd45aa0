"""The training loop, with its validation and checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from zst.errors import ZstError
from zst.neural import bridging
from zst.neural.batches import target_pieces
from zst.neural.examples import Examples, Stream
from zst.neural.log import Entry
from zst.neural.machine import Machine
from zst.neural.mix import Mix
from zst.neural.pools import Place, Pools
from zst.neural.settings import Plan, Settings
from zst.neural.stepper import Stepper
from zst.neural.transformer import Transformer
from zst.neural.validation import Validation
from zst.neural.weights import load_tensors, save_tensors

log = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.safetensors"


@dataclass
class State:
    step: int = 0
    tokens: int = 0
    seconds: float = 0.0
    phase: str = "real"
    skipped: float = 0.0  # the share of the budget that early stopping passed over
    stale: int = 0  # validations since the best one
    best: list[tuple[float, int]] = field(
        default_factory=list
    )  # this phase's lowest losses, with their steps
    entries: list[Entry] = field(default_factory=list)


class Trainer:
    def __init__(
        self,
        model: Transformer,
        settings: Settings,
        plan: Plan,
        machine: Machine,
        real: Stream,
        bridge: bridging.Bridge | None,
        validation: Validation,
        folder: Path,
        mix: Mix | None,
    ) -> None:
        self._model, self._settings, self._plan, self._machine = model, settings, plan, machine
        self._bridge, self._validation, self._folder = bridge, validation, folder
        self._stepper = Stepper(model, settings, plan, machine, mix)
        self.state, self._place = State(), Place()
        self._pools = Pools(real, plan, self._stepper.buckets, self._place)
        if (folder / CHECKPOINT).exists():
            self._resume()

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        by_tokens = self.state.tokens / self._plan.train_tokens
        if self._settings.max_steps is None:
            return by_tokens + self.state.skipped
        by_steps = self.state.step / self._settings.max_steps
        return (max(by_steps, by_tokens) if self._settings.train_tokens else by_steps) + self.state.skipped

    def run(self, should_stop: Callable[[], bool]) -> Iterator[Entry]:
        """Train until the budget is spent or `should_stop`, and give the whole log, entry by entry."""
        state, plan = self.state, self._plan
        yield from list(state.entries)
        log_every = max(min(plan.steps // 20, 50), 1)
        losses: list[Tensor] = []
        began, tokens_before = time.monotonic(), state.tokens
        while self.progress < 1:
            if not self._place.steps_left:
                self._refill()
            examples, buckets = self._pools.next_step()
            rate = self._stepper.optimizer.rate(state.step, self.progress)
            losses.append(self._stepper.step(examples, buckets, state.step, rate))
            state.step += 1
            state.tokens += target_pieces(examples, buckets)
            stopping = any(self._machine.gather(should_stop()))
            validating = state.step % plan.save_every == 0 or self.progress >= 1
            if not (stopping or validating or state.step % log_every == 0):
                continue
            loss = self._finite(sum(self._machine.gather(torch.stack(losses).mean().item())))
            speed = (state.tokens - tokens_before) / (time.monotonic() - began)
            scores = self._validate() if validating else ()
            state.seconds += time.monotonic() - began
            state.entries.append(
                Entry(state.step, state.tokens, state.seconds, state.phase, rate, loss, speed, *scores)
            )
            if stopping or validating:
                self._save()
            yield state.entries[-1]
            if stopping:
                return
            losses, began, tokens_before = [], time.monotonic(), state.tokens

    def final_weights(self) -> tuple[dict[str, Tensor], Entry | None]:
        """The weights with the lowest validation loss in the last phase, and a log entry for a mean."""
        state = self.state
        candidates = [load_tensors(self._snapshot(step))[0] for _, step in state.best]
        if self.progress < 1:  # stopped between validations: the latest weights may well be the best
            trial, entry = {name: t.clone() for name, t in self._model.state_dict().items()}, None
        elif len(candidates) > 1:
            trial = {name: torch.stack([c[name] for c in candidates]).mean(0) for name in candidates[0]}
            entry = Entry(state.step, state.tokens, state.seconds, "average")
        else:
            return candidates[0], None
        self._model.load_state_dict(trial)
        with self._evaluating():
            loss = self._finite(self._validation.loss(self._model, self._machine))
        kept = candidates[0] if candidates and state.best[0][0] <= loss else trial
        return kept, entry and entry._replace(valid_loss=loss)

    def _refill(self) -> None:
        state, bridge = self.state, self._bridge
        if bridge and state.phase == "real" and self.progress >= bridging.START:
            state.phase, state.best, state.stale = "bridge", [], 0

        def make(start: int, count: int) -> Examples:
            assert bridge
            with self._evaluating():
                return bridge.examples(self._model, start, count)

        self._pools.refill(bridge.stream if bridge and state.phase == "bridge" else None, make)

    def _validate(self) -> tuple[float, float | None, float | None]:
        state = self.state
        with self._evaluating():
            loss = self._finite(self._validation.loss(self._model, self._machine))
            scores = (None, None) if self._machine.rank else self._validation.zero_shot_scores(self._model)
        state.best = sorted([*state.best, (loss, state.step)])[: self._settings.average]
        state.stale = 0 if state.best[0][1] == state.step else state.stale + 1
        if (loss, state.step) in state.best and not self._machine.rank:
            save_tensors(self._snapshot(state.step), self._model.state_dict())
        if state.stale == self._settings.patience and self.progress < 1:
            log.info("no lower validation loss in %d validations, so this phase ends early", state.stale)
            goal = bridging.START if self._bridge and state.phase == "real" else 1
            state.skipped += max(goal - self.progress, 0) + 1e-9
            self._place.steps_left = 0
        return loss, *scores

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise ZstError(
                f"the loss is {loss} at step {self.state.step}, and no such weights were saved. "
                "Train again with a lower --learning-rate, and --overwrite."
            )
        return loss

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self._model.eval()
        with self._machine.autocast():
            yield
        self._model.train()

    def _snapshot(self, step: int) -> Path:
        return self._folder / f"step-{step}.safetensors"

    def _save(self) -> None:
        if not self._machine.rank:
            parts = {
                "model": self._model.state_dict(),
                "optimizer": self._stepper.optimizer.state,
                "pool": self._pools.tensors(),
            }
            tensors = {f"{part}/{name}": t for part, named in parts.items() for name, t in named.items()}
            save_tensors(self._folder / CHECKPOINT, tensors, [asdict(self.state), asdict(self._place)])
            kept = {self._snapshot(step) for _, step in self.state.best}
            for snapshot in set(self._folder.glob("step-*")) - kept:
                snapshot.unlink()
        self._machine.gather(None)  # the others may go on to read what was written

    def _resume(self) -> None:
        tensors, (state, place) = load_tensors(self._folder / CHECKPOINT)
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor
        state["best"] = [tuple(best) for best in state["best"]]
        state["entries"] = [Entry(*entry) for entry in state["entries"]]
        self.state = State(**state)
        vars(self._place).update(place)
        self._model.load_state_dict(parts["model"])
        for name, tensor in self._stepper.optimizer.state.items():
            tensor.copy_(parts["optimizer"][name])
        self._pools.restore(parts["pool"])
