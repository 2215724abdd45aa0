"""Plots, as PNG or SVG. They need matplotlib, which the `plot` extra installs."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from zst.errors import ZstError
from zst.files import whole_file

_PANELS = {
    "loss (nats a piece)": {"loss": "training, smoothed labels", "valid_loss": "validation"},
    "zero-shot, without a mask": {"zero_shot_bleu": "BLEU", "zero_shot_otr": "off-target rate, %"},
}


def require_drawable(path: Path) -> None:
    """Raise now what would otherwise go wrong only after the work."""
    if path.suffix.lower() not in (".png", ".svg"):
        raise ZstError(f"{path}: a plot is a .png or an .svg file. Change the extension.")
    if not importlib.util.find_spec("matplotlib"):
        raise ZstError("--plot needs matplotlib. Install it, or zst's plot extra.")


def plot_training(log: Sequence[str], path: Path) -> None:
    from matplotlib.figure import Figure

    header, *lines = (line.rstrip("\n").split("\t") for line in log)
    entries = [dict(zip(header, line, strict=True)) for line in lines]
    panels = {
        label: curves for label, curves in _PANELS.items() if any(e[c] for e in entries for c in curves)
    }
    bridging = [float(entry["tokens"]) / 1e6 for entry in entries if entry["phase"] == "bridge"]
    figure = Figure(figsize=(5.5 * len(panels), 4), layout="constrained")
    for axes, (label, curves) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for column, name in curves.items():
            points = [
                (float(entry["tokens"]) / 1e6, float(entry[column])) for entry in entries if entry[column]
            ]
            axes.plot(*zip(*points, strict=True), "-" if column == "loss" else "o-", label=name, markersize=4)
        if bridging:
            axes.axvspan(bridging[0], bridging[-1], color="0.92", label="bridging")
        axes.set(xlabel="target pieces, millions", ylabel=label)
        axes.legend(frameon=False)
    with whole_file(path) as stream:
        figure.savefig(stream, format=path.suffix[1:].lower(), dpi=130)
