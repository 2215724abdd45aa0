"""The picture of each table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zst.analysis.canvas import canvas
from zst.languages import Direction

Lines = Sequence[Mapping[str, Any]]
_SCORES = {"bleu": "BLEU", "otr": "off-target rate, %"}
_CURVES = {
    "loss (nats a piece)": {"loss": "training, smoothed labels", "valid_loss": "validation"},
    "zero-shot, without a mask": {"zero_shot_bleu": "BLEU", "zero_shot_otr": "off-target rate, %"},
}


def plot_training(log: Sequence[str], path: Path) -> None:
    header, *lines = (line.rstrip("\n").split("\t") for line in log)
    entries = [dict(zip(header, line, strict=True)) for line in lines]
    panels = {
        label: curves for label, curves in _CURVES.items() if any(e[c] for e in entries for c in curves)
    }
    bridging = [float(entry["tokens"]) / 1e6 for entry in entries if entry["phase"] == "bridge"]
    with canvas(path, 1, len(panels)) as grid:
        for axes, (label, curves) in zip(grid[0], panels.items(), strict=True):
            for column, name in curves.items():
                points = [(float(e["tokens"]) / 1e6, float(e[column])) for e in entries if e[column]]
                axes.plot(
                    *zip(*points, strict=True), "-" if column == "loss" else "o-", label=name, markersize=4
                )
            if bridging:
                axes.axvspan(bridging[0], bridging[-1], color="0.92", label="bridging")
            axes.set(xlabel="target pieces, millions", ylabel=label)
            axes.legend()


def plot_rates(rates: Mapping[Direction, float], path: Path) -> None:
    """A heat map, source by target."""
    sources, targets = (sorted(set(side)) for side in zip(*rates, strict=True))
    cells = np.array([[rates.get(Direction(src, tgt), np.nan) for tgt in targets] for src in sources])
    inches = 0.6 if max(cells.shape) <= 16 else 0.16
    with canvas(path, 1, 1, (2.4 + inches * max(len(targets), 2), 1.4 + inches * max(len(sources), 2))) as (
        (axes,),
    ):
        image = axes.imshow(cells, cmap="OrRd", vmin=0, vmax=100)
        axes.set_xticks(range(len(targets)), targets, rotation=0 if inches > 0.5 else 90)
        axes.set_yticks(range(len(sources)), [source or "any" for source in sources])
        axes.set(xlabel="target language", ylabel="source language")
        axes.figure.colorbar(image, label=_SCORES["otr"])
        for (row, column), rate in np.ndenumerate(cells):
            if inches > 0.5 and not np.isnan(rate):
                axes.text(
                    column, row, f"{rate:.1f}", ha="center", va="center", color="w" if rate > 60 else "k"
                )


def plot_beam(table: Lines, path: Path) -> None:
    groups, beams = _summaries(table), sorted(_by(table, "beam"))
    with canvas(path, 2, len(groups), sharex=True, sharey="row") as grid:
        for column, (group, lines) in zip(grid.T, groups.items(), strict=True):
            for axes, (score, label) in zip(column, _SCORES.items(), strict=True):
                _draw_systems(axes, lines, "beam", score, marker="o")
                axes.set(title=group, xlabel="beam size", ylabel=label, xscale="log")
                axes.set_xticks(beams, map(str, beams))
                axes.minorticks_off()
        grid[0, 0].legend()


def plot_confidence(table: Lines, path: Path) -> None:
    groups, texts = _summaries(table), list(_by(table, "text"))
    with canvas(path, len(groups), len(texts), (4.2, 3.2), sharex=True, sharey=True) as grid:
        for row, (group, lines) in zip(grid, groups.items(), strict=True):
            for axes, text in zip(row, texts, strict=True):
                _draw_systems(axes, _by(lines, "text").get(text, []), "step", "probability")
                axes.set(title=f"{group}: {text}", xlabel="step", ylabel="mean probability", ylim=(0, 1))
                axes.locator_params(axis="x", integer=True)
        grid[0, 1].legend()


def plot_mass(table: Lines, path: Path) -> None:
    models = _by(table, "model")
    with canvas(path, 1, len(models), (5, 1.6 + 0.25 * len(table) / len(models))) as grid:
        for axes, (model, lines) in zip(grid[0], models.items(), strict=True):
            names, inside = list(map(_name, lines)), [line["on_target"] for line in lines]
            axes.barh(names, inside, label="target's vocabulary")
            axes.barh(names, [line["off_target"] for line in lines], left=inside, label="other pieces")
            axes.set(title=model, xlabel="probability, %", xlim=(0, 100), ylim=(len(names) - 0.4, -0.6))
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def plot_split(table: Lines, path: Path) -> None:
    groups = _summaries(table)
    with canvas(path, 1, len(groups), sharey=True) as grid:
        for axes, (group, lines) in zip(grid[0], groups.items(), strict=True):
            systems = _by(lines, "system")
            names = [
                f"{line['baseline_was']} ({line['share']:.1f}%)" for line in next(iter(systems.values()))
            ]
            _draw_bars(
                axes, names, {name: [line["bleu"] or 0 for line in own] for name, own in systems.items()}
            )
            axes.set(title=group, xlabel="rows that the baseline had", ylabel="BLEU")
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def plot_compare(table: Lines, path: Path) -> None:
    with canvas(path, 2, 1, (max(6, 0.75 * len(set(map(_name, table)))), 3.2)) as grid:
        for (axes,), (score, label) in zip(grid, _SCORES.items(), strict=True):
            systems = _by(_by(table, "metric")[score], "system")
            first = next(iter(systems.values()))
            heights = {"baseline": [line["baseline"] for line in first]}
            heights |= {
                f"{name} (* p < 0.05)": [line["score"] for line in own] for name, own in systems.items()
            }
            marks = [["*" * (float(line["p_value"]) < 0.05) for line in own] for own in systems.values()]
            _draw_bars(axes, list(map(_name, first)), heights, [[""] * len(first), *marks])
            axes.set(ylabel=label)
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _name(line: Mapping[str, Any]) -> str:
    return line["src_lang"] if line["tgt_lang"] == "*" else f"{line['src_lang']}-{line['tgt_lang']}"


def _by(lines: Lines, column: str) -> dict[Any, list[Mapping[str, Any]]]:
    groups: dict[Any, list[Mapping[str, Any]]] = {}
    for line in lines:
        groups.setdefault(line[column], []).append(line)
    return groups


def _summaries(table: Lines) -> Mapping[str, Lines]:
    """The supervised and the zero-shot lines, or those of all directions where these are not told apart."""
    groups = _by(_by(table, "tgt_lang")["*"], "src_lang")
    return {name: lines for name, lines in groups.items() if name != "all"} or groups


def _draw_systems(axes: Any, lines: Lines, x: str, y: str, **style: Any) -> None:
    """A colour for each model, dashed without the mask."""
    for number, (model, own) in enumerate(_by(lines, "model").items()):
        for mask, curve in _by(own, "mask").items():
            label, dashes = (f"{model}, no mask", "--") if mask == "none" else (f"{model}, mask", "-")
            points = [line[x] for line in curve], [float(line[y]) for line in curve]
            axes.plot(*points, f"C{number}{dashes}", label=label, markersize=4, **style)


def _draw_bars(
    axes: Any, names: list[str], heights: Mapping[str, list[float]], marks: list[list[str]] | None = None
) -> None:
    width = 0.8 / len(heights)
    for number, (label, own) in enumerate(heights.items()):
        bars = axes.bar(np.arange(len(names)) - 0.4 + (number + 0.5) * width, own, width, label=label)
        axes.bar_label(bars, marks and marks[number], fmt="%.1f")
    axes.set_xticks(range(len(names)), names)
    axes.margins(y=0.1)
