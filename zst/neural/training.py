"""From corpus rows to a model folder."""

import importlib.util
import logging
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from zst.errors import Terminated
from zst.files import write_whole
from zst.model_folder import (
    EXPORT,
    LOG,
    TRAINING,
    TRANSFORMER,
    VOCABULARY,
    WEIGHTS,
    ModelFolder,
    claim,
    publish,
)
from zst.neural.bridging import Bridge
from zst.neural.encoded import open_corpus
from zst.neural.examples import Stream, pieces_in, ways_of
from zst.neural.export import export
from zst.neural.kinship import TRAITS
from zst.neural.log import HEADER
from zst.neural.machine import Machine, open_machine
from zst.neural.mix import Mix
from zst.neural.preparation import Job, begin_run, forget_run, prepare
from zst.neural.settings import Architecture, make_plan
from zst.neural.sparse import Sparse
from zst.neural.trainer import Trainer
from zst.neural.transformer import Transformer
from zst.neural.validation import given_validation, held_out_validation
from zst.neural.weights import load_tensors, save_tensors
from zst.vocab.tokenizer import Tokenizer
from zst.vocab.vocabulary import read_vocabulary

log = logging.getLogger(__name__)


def train(
    job: Job,
    device: str = "auto",
    precision: str = "auto",
    threads: int | None = None,
    max_seconds: float | None = None,
) -> Iterator[str]:
    """Train, resume or do nothing, as the folder needs, and give the lines of the whole log.

    Under `torchrun` only the first process reads the rows and gives lines.
    """
    deadline = time.monotonic() + (max_seconds or float("inf"))
    with (
        open_machine(device, precision, threads) as machine,
        nullcontext() if machine.rank else claim(job.output),
    ):
        identity = machine.gather(None if machine.rank else prepare(job))[0]
        if identity is not None:
            lines = _run(job, identity, machine, deadline)
        else:
            _say(machine, "%s is already trained on this data with these settings", job.output)
            lines = iter((job.output / LOG).read_text().splitlines(keepends=True))
        yield from (line for line in lines if not machine.rank)


def _run(job: Job, identity: dict[str, Any], machine: Machine, deadline: float) -> Iterator[str]:
    trainer, model = _set_up(job, machine)
    if not machine.rank:
        begin_run(job.output, identity)
    if trainer.state.step:
        _say(machine, "resuming at step %d", trainer.state.step)
    lines = [HEADER]
    yield HEADER
    style = "{l_bar}{bar}| {elapsed}<{remaining}"
    with (
        _noting_signals() as signals,
        tqdm(total=1.0, bar_format=style, disable=machine.rank > 0 or None) as bar,
    ):
        for entry in trainer.run(lambda: bool(signals) or time.monotonic() > deadline):
            bar.clear()
            lines.append(entry.line())
            yield lines[-1]
            bar.update(min(trainer.progress, 1.0) - bar.n)
    finished = trainer.progress >= 1
    if not finished and (received := max(machine.gather(signals))):
        raise Terminated(received[0])
    weights, averaged = trainer.final_weights()
    if averaged:
        lines.append(averaged.line())
        yield lines[-1]
    machine.gather(None)  # the others have read the snapshots
    if machine.rank:
        return
    bridged = model.bridged if trainer.state.phase == "bridge" else []
    _publish(replace(model, bridged=bridged, training={**identity, "finished": finished}), weights, lines)
    if finished:
        forget_run(job.output)
    else:
        log.info("stopped at step %d by --max-time; the same command goes on from there", trainer.state.step)


def _set_up(job: Job, machine: Machine) -> tuple[Trainer, ModelFolder]:
    settings, work = job.settings, job.output / TRAINING
    vocabulary, corpus = read_vocabulary(work / VOCABULARY), open_corpus(work)
    tokenizer = Tokenizer(vocabulary.pieces)
    ways = ways_of(corpus, settings.one_way)
    directions = {way.direction for way in ways} | set(job.init.directions if job.init else [])
    if job.valid is None:
        validation = held_out_validation(corpus, ways, tokenizer)
    else:
        validation = given_validation(job.valid, directions, settings.one_way, tokenizer)
    plan = make_plan(settings, pieces_in(ways), validation.tokens, fine_tuning=job.init is not None)
    shape = Architecture(**job.init.configuration["architecture"]) if job.init else settings.architecture()
    torch.manual_seed(settings.seed)
    model = Transformer(shape, len(tokenizer.pieces), plan.dropout)
    if job.init:
        model.load_state_dict(load_tensors(job.init.path / WEIGHTS)[0])
    real = Stream(corpus, tokenizer.tags, ways, settings.temperature, [settings.seed])
    bridge = None if settings.no_bridge else Bridge(real, tokenizer, vocabulary, machine)
    bridged = [direction for direction in bridge.directions if direction not in directions] if bridge else []
    _say(
        machine,
        "training %.1fM weights on %s in %s for %s target pieces (about %d steps, %.1f passes)%s",
        sum(parameter.numel() for parameter in model.parameters()) / 1e6,
        machine.device.type,
        machine.precision,
        f"{min(plan.train_tokens, plan.steps * plan.batch_tokens):,}",
        plan.steps,
        plan.passes,
        f", bridging {len(bridged)} unseen directions" if bridged else "",
    )
    model, mix = model.to(machine.device), None
    if (work / TRAITS).exists():
        arrays = {name: tensor.numpy() for name, tensor in load_tensors(work / TRAITS)[0].items()}
        mix = Mix(Sparse(**arrays), machine.device)
        mix.initialise(model)
    trainer = Trainer(
        model, settings, plan, machine, real, bridge if bridged else None, validation, work, mix
    )
    longest = max(corpus.longest, job.init.configuration["longest_source"] if job.init else 0)
    configuration = {"architecture": asdict(shape), "longest_source": longest}
    names = sorted({language for direction in directions for language in direction})
    return trainer, ModelFolder(
        job.output, TRANSFORMER, configuration, names, sorted(directions), bridged, {}
    )


def _publish(model: ModelFolder, weights: dict[str, Tensor], lines: list[str]) -> None:
    def write_files(folder: Path) -> None:
        shutil.copyfile(model.path / TRAINING / VOCABULARY, folder / VOCABULARY)
        save_tensors(folder / WEIGHTS, weights)
        write_whole(folder / LOG, "".join(lines).encode())
        if importlib.util.find_spec("ctranslate2"):  # else the first `translate` makes the export
            shape = Architecture(**model.configuration["architecture"])
            export(shape, folder / WEIGHTS, folder / EXPORT)

    publish(model, write_files)


def _say(machine: Machine, message: str, *values: object) -> None:
    if not machine.rank:
        log.info(message, *values)


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Collect SIGTERM and SIGINT, so that the step can end and be saved. A second one acts at once."""
    received: list[int] = []
    numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()

    def note(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, before[number])

    before: dict[int, Any] = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
