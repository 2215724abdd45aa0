"""BLEU and the off-target rate against the size of the beam."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from zst.analysis.samples import Samples, Table, groups_of
from zst.detect.detector import Detector
from zst.languages import Direction
from zst.model_folder import ModelFolder
from zst.scoring.by_row import Scores, row_figures, scores_of
from zst.scoring.report import listed
from zst.translate.decoding import Decoding
from zst.translate.translator import Translator
from zst.vocab.vocabulary import Vocabulary


def translate_samples(translator: Translator, samples: Samples) -> dict[Direction, list[str]]:
    directions = [direction for direction, sample in samples.items() for _ in sample.sources]
    found = iter(translator.translate(directions, [text for own in samples.values() for text in own.sources]))
    return {direction: [next(found)[0].text for _ in sample.sources] for direction, sample in samples.items()}


def sweep_beams(
    models: Sequence[ModelFolder],
    samples: Samples,
    beams: Iterable[int],
    decoding: Decoding,
    detector: Detector,
    counts: Vocabulary | None = None,
) -> Table:
    """Each model, with the mask of `decoding` and without it. Loops are part of the finding."""
    table: Table = []
    for model in models:
        groups = groups_of(samples, listed(samples, model, model.directions))
        for rule in (decoding.mask_rule, None):
            for beam in beams:
                translator = Translator(
                    model, replace(decoding, mask_rule=rule, beam=beam, keep_loops=True), counts
                )
                scores = {
                    d: scores_of(
                        d, row_figures(detector, d, samples[d].sources, samples[d].references, own).sum(0)
                    )
                    for d, own in translate_samples(translator, samples).items()
                }
                for (src, tgt), members in groups.items():
                    means = Scores(*np.mean([scores[direction] for direction in members], 0).tolist())
                    names = {
                        "model": str(model.path),
                        "src_lang": src,
                        "tgt_lang": tgt,
                        "mask": rule or "none",
                    }
                    size = sum(len(samples[direction].sources) for direction in members)
                    table.append(names | {"beam": beam, "n": size} | means._asdict())
    return table
