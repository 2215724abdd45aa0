"""Ready a model folder for training: know a rerun, refuse a changed one, or encode the corpus afresh."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from zst import model_folder
from zst.corpus import Corpus
from zst.errors import ZstError
from zst.files import write_whole
from zst.model_folder import LOCK, MANIFEST, RUN, TRAINING, VOCABULARY, WEIGHTS, ModelFolder
from zst.neural.encoded import encode_corpus, open_corpus
from zst.neural.examples import pieces_in, ways_of
from zst.neural.kinship import TRAITS, traits_of
from zst.neural.settings import PRESETS, Settings, make_plan
from zst.rows import Rows
from zst.vocab.build import build_vocabulary
from zst.vocab.tokenizer import Tokenizer
from zst.vocab.vocabulary import Vocabulary, read_vocabulary


@dataclass(frozen=True)
class Job:
    """What to train, and where to put it."""

    output: Path
    rows: Iterable[Rows]
    settings: Settings = Settings()
    valid: Corpus | None = None
    vocabulary: Vocabulary | None = None
    init: ModelFolder | None = None
    overwrite: bool = False


def settings_for(given: dict[str, Any], init: ModelFolder | None) -> Settings:
    """The `given` settings. A model to fine-tune supplies its own shape, which they must not contradict."""
    if init is None:
        return Settings(**given)
    model_folder.require_trained_here(init, "--init")
    shape = {name: init.training["settings"][name] for name in ("preset", "tags", "norm", "drop_residual")}
    for name, value in shape.items():
        if given.get(name) and given[name] != value:
            option = f"--{name.replace('_', '-')}"
            raise ZstError(f"{init.path} has {option} {_shown(value)}, which --init keeps. Drop {option}.")
    return Settings(**given | shape)


def prepare(job: Job) -> dict[str, Any] | None:
    """The run's identity, once the training folder is ready for it; None if its model is finished."""
    work = job.output / TRAINING
    with closing(Corpus(job.rows, work)) as corpus:
        if not corpus.sizes:
            raise ZstError("the input has no rows. Training needs a corpus.")
        identity = _identity(job, corpus)
        finished = _finished_identity(job)
        running = (
            _stored_identity(json.loads((work / RUN).read_bytes()), job) if (work / RUN).exists() else None
        )
        if finished == identity:
            if running == identity:
                forget_run(job.output)
            return None
        if running == identity:
            return identity
        if not job.overwrite and (earlier := running or finished) is not None:
            raise ZstError(
                f"{job.output} was trained with {_differences(earlier, identity)}. "
                "Pass --overwrite to replace it, or name another folder."
            )
        vocabulary = _vocabulary(job, corpus)
        forget_run(job.output)
        write_whole(work / VOCABULARY, vocabulary.to_bytes())
        encode_corpus(corpus, Tokenizer(vocabulary.pieces), work, hold_out=job.valid is None)
    if PRESETS[job.settings.preset].kinship and not (job.settings.no_kinship or job.init):
        encoded = open_corpus(work)
        plan = make_plan(
            job.settings, pieces_in(ways_of(encoded, job.settings.one_way)), 0, fine_tuning=False
        )
        write_whole(work / TRAITS, traits_of(encoded, vocabulary, plan.passes).to_bytes())
    return identity


def begin_run(output: Path, identity: dict[str, Any]) -> None:
    """From here on the same command resumes, and another is refused."""
    write_whole(output / TRAINING / RUN, json.dumps(identity).encode())


def forget_run(output: Path) -> None:
    (output / TRAINING / RUN).unlink(missing_ok=True)
    for file in (output / TRAINING).iterdir():
        if file.name != LOCK:
            file.unlink()


def _identity(job: Job, corpus: Corpus) -> dict[str, Any]:
    def digest(data: bytes) -> str:
        return hashlib.sha256(data).hexdigest()

    return {
        "data": {
            "training data": corpus.digest,
            "--valid data": job.valid and job.valid.digest,
            "--vocab": job.vocabulary and digest(job.vocabulary.to_bytes()),
            "--init weights": job.init and digest((job.init.path / WEIGHTS).read_bytes()),
        },
        "settings": asdict(job.settings),
    }


def _finished_identity(job: Job) -> dict[str, Any] | None:
    if not (job.output / MANIFEST).exists():
        return None
    try:
        training = model_folder.open_model(job.output).training
    except ZstError:
        if job.overwrite:
            return None
        raise
    if not training.get("finished") and (job.output / TRAINING / RUN).exists():
        return None
    return _stored_identity(training, job) | ({} if training.get("finished") else {"lost": True})


def _stored_identity(stored: dict[str, Any], job: Job) -> dict[str, Any]:
    """A setting that is newer than the folder cannot have changed."""
    return {"data": stored.get("data", {}), "settings": asdict(job.settings) | stored.get("settings", {})}


def _differences(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    found = [f"other {name}" for name, digest in now["data"].items() if earlier["data"].get(name) != digest]
    for name, value in now["settings"].items():
        if (old := earlier["settings"].get(name)) != value:
            found.append(f"--{name.replace('_', '-')} {_shown(old)}, not {_shown(value)}")
    return "; ".join(found) or "a run whose checkpoint is gone"


def _shown(value: object) -> str:
    return "unset" if value is None or value is False else "set" if value is True else str(value)


def _vocabulary(job: Job, corpus: Corpus) -> Vocabulary:
    if job.init:
        own = read_vocabulary(job.init.path / VOCABULARY)
        return own.recounted(job.vocabulary) if job.vocabulary else own
    if job.vocabulary is None:
        # A small corpus has too few examples of each piece to learn a large vocabulary from.
        size = min(PRESETS[job.settings.preset].pieces, max(sum(corpus.sizes.values()), 500))
        return build_vocabulary(corpus, size, grow=True)
    return job.vocabulary
