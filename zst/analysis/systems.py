"""Systems beside a baseline, on the same rows: where they gain, and whether by more than chance."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zst.analysis.beam import translate_samples
from zst.analysis.samples import Samples, Table, groups_of
from zst.detect.detector import Detector
from zst.errors import ZstError
from zst.languages import Direction
from zst.model_folder import ModelFolder
from zst.scoring.by_row import OFF, Scores, row_figures, scores_of
from zst.scoring.significance import differences, p_values
from zst.translate.decoding import Decoding
from zst.translate.translator import Translator
from zst.vocab.vocabulary import Vocabulary


class System(NamedTuple):
    name: str
    hypotheses: dict[Direction, list[str]]


def systems_in_files(files: Sequence[tuple[str, Samples]]) -> list[System]:
    """Column 5 of each named file. The first is the baseline."""
    first, rows = files[0][0], {d: (own.sources, own.references) for d, own in files[0][1].items()}
    for name, samples in files:
        if {d: (own.sources, own.references) for d, own in samples.items()} != rows:
            raise ZstError(
                f"{name} and {first} differ in their sources or references. Translate the same rows."
            )
        if _translations(samples) < 1:
            raise ZstError(f"{name} has rows without column 5. Translate them first with zst translate.")
    return [_column(name, samples, 0) for name, samples in files]


def systems_in_rows(
    samples: Samples, model: ModelFolder | None, decoding: Decoding, counts: Vocabulary | None = None
) -> list[System]:
    """Columns 6 and 5. What the rows lack, the model adds: unmasked as baseline, masked as system."""
    if _translations(samples) == 2:
        return [_column("column 6", samples, 1), _column("column 5", samples, 0)]
    if model is None:
        raise ZstError("the rows hold fewer than two translations. Pass two files of translated rows, or -m.")

    def translated(name: str, own: Decoding) -> System:
        return System(name, translate_samples(Translator(model, own, counts), samples))

    system = _column("column 5", samples, 0) if _translations(samples) else translated("mask", decoding)
    return [translated("no mask", replace(decoding, mask_rule=None)), system]


def split(
    samples: Samples, systems: Sequence[System], detector: Detector, supervised: Collection[Direction] | None
) -> Table:
    """Scores on the rows that the baseline had on target, and off it.

    A group pools the rows of each target language, since a direction may have only a handful of one kind.
    """
    figures = [_figures(samples, system, detector) for system in systems]
    table: Table = []
    for (src, tgt), members in groups_of(samples, supervised).items():
        for off, kind in enumerate(("on-target", "off-target")):
            for system, own in zip(systems, figures, strict=True):
                totals: dict[Direction, np.ndarray] = {}
                for d in members:
                    pool = Direction("", d.tgt)
                    totals[pool] = own[d][figures[0][d][:, OFF] == off].sum(0) + totals.get(pool, 0)
                sizes = {pool: int(total[-1]) for pool, total in totals.items() if total[-1]}
                scores = [scores_of(pool, totals[pool]) for pool in sizes]
                means = np.average(scores, 0, list(sizes.values())).tolist() if sizes else [None] * 3
                share = 100 * sum(sizes.values()) / sum(len(own[d]) for d in members)
                names = {"system": system.name, "src_lang": src, "tgt_lang": tgt, "baseline_was": kind}
                table.append(names | {"n": sum(sizes.values()), "share": share} | Scores(*means)._asdict())
    return table


def compare(
    samples: Samples, systems: Sequence[System], detector: Detector, supervised: Collection[Direction] | None
) -> Table:
    """Each system against the baseline. A group's scores are means over its directions."""
    baseline, generator = _figures(samples, systems[0], detector), np.random.default_rng(0)
    table: Table = []
    for system in systems[1:]:
        own = _figures(samples, system, detector)
        trials = {d: differences(d, baseline[d], own[d], generator) for d in samples}
        for (src, tgt), members in groups_of(samples, supervised).items():
            before = np.mean([scores_of(d, baseline[d].sum(0)) for d in members], 0).tolist()
            found = np.mean([trials[d] for d in members], 0)
            names = {
                "system": system.name,
                "src_lang": src,
                "tgt_lang": tgt,
                "n": sum(len(own[d]) for d in members),
            }
            for metric, old, gain, p in zip(
                Scores._fields, before, found[0].tolist(), p_values(found), strict=True
            ):
                figures = {
                    "baseline": old,
                    "score": max(old + gain, 0.0),
                    "difference": gain,
                    "p_value": f"{p:.4f}",
                }
                table.append(names | {"metric": metric} | figures)
    return table


def _translations(samples: Samples) -> int:
    return min(len(outputs) for sample in samples.values() for outputs in sample.outputs)


def _column(name: str, samples: Samples, number: int) -> System:
    return System(name, {d: [outputs[number] for outputs in own.outputs] for d, own in samples.items()})


def _figures(samples: Samples, system: System, detector: Detector) -> dict[Direction, np.ndarray]:
    return {
        d: row_figures(detector, d, own.sources, own.references, system.hypotheses[d])
        for d, own in samples.items()
    }
