"""Tensors on disk, in safetensors files that appear whole."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from zst.errors import ZstError
from zst.files import write_whole
from zst.model_folder import WEIGHTS, ModelFolder, require_trained_here
from zst.neural.machine import choose_device
from zst.neural.settings import Architecture
from zst.neural.transformer import Transformer


def save_tensors(path: Path, tensors: dict[str, Tensor], notes: Any = None) -> None:
    metadata = None if notes is None else {"notes": json.dumps(notes)}
    write_whole(
        path, safetensors.torch.save({name: t.detach().cpu() for name, t in tensors.items()}, metadata)
    )


def load_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safetensors.safe_open(path, "pt") as stored:
            notes = json.loads((stored.metadata() or {}).get("notes", "null"))
            return {name: stored.get_tensor(name) for name in stored.keys()}, notes  # noqa: SIM118 (no dict)
    except safetensors.SafetensorError as error:
        raise ZstError(f"{path} is damaged ({error}). Restore it, or train with --overwrite.") from None


def load_transformer(folder: ModelFolder, device: str, threads: int | None) -> Transformer:
    require_trained_here(folder, "torch")
    weights = load_tensors(folder.path / WEIGHTS)[0]
    model = Transformer(
        Architecture(**folder.configuration["architecture"]), len(weights["embedding.weight"])
    )
    model.load_state_dict(weights)
    return model.eval().to(choose_device(device, threads))
