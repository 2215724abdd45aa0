"""The model folder: `model.json` and the files that it lists."""

import fcntl
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from zst import languages
from zst.errors import ZstError
from zst.files import write_whole
from zst.languages import Direction

FORMAT_VERSION = 1
TRANSFORMER, IMPORTED, STATISTICAL = "transformer", "imported", "statistical"  # the kinds
MANIFEST = "model.json"
VOCABULARY = "vocab.tsv"
WEIGHTS = "weights.safetensors"
LOG = "log.tsv"
EXPORT = "ctranslate2"
TRAINING = "training"  # checkpoints and the encoded corpus, until training ends
RUN = "run.json"  # in the training folder, once all else there is whole
LOCK = "zst.lock"
_NEXT = ".next"  # a whole new model, while it replaces the old one file by file


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    kind: str
    configuration: dict[str, Any]
    languages: list[str]
    directions: list[Direction]  # trained on real rows
    bridged: list[Direction]  # trained only on the model's own translations
    training: dict[str, Any]  # the data and settings, by which a rerun knows its own model

    def language(self, language: str) -> str:
        return languages.choose(language, self.languages, "the model")

    def direction(self, direction: Direction) -> Direction:
        if self.kind != IMPORTED:
            return Direction(self.language(direction.src), self.language(direction.tgt))
        sources, targets = self.configuration["sources"], self.configuration["targets"]
        return Direction(
            direction.src
            if "*" in sources
            else languages.choose(direction.src, sources, "the model's source side"),
            languages.choose(direction.tgt, targets, "the model's target side"),
        )


def open_model(path: Path) -> ModelFolder:
    if (path / _NEXT / MANIFEST).exists():
        path = path / _NEXT
    if not (path / MANIFEST).exists():
        remedy = "Run the same zst train again to finish it." if (path / TRAINING).exists() else "Check -m."
        raise ZstError(f"{path} is not a whole model folder: it has no {MANIFEST}. {remedy}")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise ZstError(
                f"{path} has the newer format {version}; this zst reads up to {FORMAT_VERSION}. Upgrade zst."
            )
        for name, size in manifest["files"].items():
            if not (path / name).is_file() or (path / name).stat().st_size != size:
                raise ZstError(f"{path / name} is missing or truncated. Copy the model folder again.")
        if manifest["checksum"] != _checksum(manifest):
            raise ValueError("its checksum differs")
        return ModelFolder(
            path,
            manifest["kind"],
            dict(manifest["configuration"]),
            list(manifest["languages"]),
            [Direction(*pair) for pair in manifest["directions"]],
            [Direction(*pair) for pair in manifest["bridged"]],
            dict(manifest["training"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ZstError(
            f"{path / MANIFEST} is truncated or damaged ({type(error).__name__}: {error}). "
            "Copy the model folder again."
        ) from None


def require_trained_here(model: ModelFolder, user: str) -> None:
    if model.kind != TRANSFORMER:
        raise ZstError(
            f"{model.path} holds a model of the kind {model.kind}, but {user} needs one from zst train."
        )


@contextmanager
def claim(output: Path) -> Iterator[None]:
    """Hold the folder against other runs. If this one leaves nothing to resume, it leaves no trace."""
    _require_replaceable(output)
    new, work = not output.exists(), output / TRAINING
    work.mkdir(parents=True, exist_ok=True)
    with open(work / LOCK, "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ZstError(
                f"another zst command is using {output}. Wait for it, or name another folder."
            ) from None
        try:
            finish_publishing(output)
            for partial in work.glob(".*.partial"):
                partial.unlink()
            yield
        finally:
            if not (work / RUN).exists():
                shutil.rmtree(work, ignore_errors=True)
                if new:
                    with suppress(OSError):
                        output.rmdir()


@contextmanager
def claim_for_kind(output: Path, kind: str, overwrite: bool) -> Iterator[None]:
    """`claim` for a model that is quick to make. It may replace its like, but no training is lost unasked."""
    with claim(output):
        run = output / TRAINING / RUN
        if not overwrite and (
            run.exists() or ((output / MANIFEST).exists() and open_model(output).kind != kind)
        ):
            raise ZstError(
                f"{output} holds another kind of model. "
                "Pass --overwrite to replace it, or name another folder."
            )
        yield
        run.unlink(missing_ok=True)  # only now that the new model is whole


def _require_replaceable(path: Path) -> None:
    """Raise unless `path` is new, empty or a model's, so that nothing of the user's is overwritten."""
    if not path.exists():
        return
    if not path.is_dir():
        raise ZstError(f"{path} is a file. Name a new or empty folder for the model.")
    if (path / TRAINING / LOCK).exists() or not any(path.iterdir()):
        return
    # Other programs also write a model.json, and the user may keep a folder called training.
    manifest = (path / MANIFEST).read_bytes() if (path / MANIFEST).is_file() else b""
    if b'"format_version"' in manifest and b'"bridged"' in manifest and not (path / TRAINING).exists():
        return
    raise ZstError(f"{path} holds files that are not a zst model. Name a new or empty folder.")


def publish(model: ModelFolder, write_files: Callable[[Path], None]) -> None:
    """Write a model to `model.path`. If this is killed at any point, the old model or the new one opens."""
    finish_publishing(model.path)
    staging = model.path / _NEXT
    staging.mkdir()
    try:
        write_files(staging)
        manifest = {
            "format_version": FORMAT_VERSION,
            **{name: value for name, value in vars(model).items() if name != "path"},
            "files": {str(file.relative_to(staging)): file.stat().st_size for file in _files(staging)},
        }
        manifest["checksum"] = _checksum(manifest)
        write_whole(staging / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")
    finally:
        finish_publishing(model.path)


def finish_publishing(path: Path) -> None:
    """Move a whole staged model into place, or discard a partial one."""
    staging = path / _NEXT
    if (staging / MANIFEST).exists():
        shutil.rmtree(path / EXPORT, ignore_errors=True)  # it may have been made for the old weights
        for name in _listed_files(path):
            (path / name).unlink(missing_ok=True)
        for file in _files(staging):
            if file != staging / MANIFEST:
                target = path / file.relative_to(staging)
                target.parent.mkdir(exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.copyfile(file, target)
        os.utime(staging / MANIFEST)
        (staging / MANIFEST).replace(path / MANIFEST)
    shutil.rmtree(staging, ignore_errors=True)


def _checksum(manifest: dict[str, Any]) -> int:
    """Over the model's description, which every reader then trusts."""
    return zlib.crc32(json.dumps([manifest[field.name] for field in fields(ModelFolder)[1:]]).encode())


def _listed_files(path: Path) -> list[str]:
    """Those of the model that is there now. Anything else in the folder is the user's."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = json.loads((path / MANIFEST).read_bytes())["files"]
        return [file.name for file in path.iterdir() if file.name in names]
    return []


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())
