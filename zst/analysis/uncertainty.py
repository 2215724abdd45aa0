"""Where a model puts its probability: on references and on distractors, on the mask and off it."""

import logging
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from zst.analysis.samples import Samples, Table, groups_of
from zst.errors import ZstError
from zst.languages import Direction, base
from zst.model_folder import ModelFolder, require_trained_here
from zst.neural.examples import Examples
from zst.neural.forcing import Steps, force
from zst.neural.settings import MAX_PIECES
from zst.neural.weights import load_transformer
from zst.scoring.report import listed
from zst.translate.decoding import Decoding
from zst.translate.translator import Translator
from zst.vocab.masks import Masks
from zst.vocab.tokenizer import Sentences, tag
from zst.vocab.vocabulary import Vocabulary

log = logging.getLogger(__name__)


class _Reader:
    def __init__(self, model: ModelFolder, decoding: Decoding, counts: Vocabulary | None) -> None:
        require_trained_here(model, "this analysis")
        self._model, self._masks = model, Masks(model, decoding.mask_rule, counts)
        self._network = load_transformer(model, decoding.device, decoding.jobs)

    def steps(self, direction: Direction, sources: Sequence[str], texts: Sequence[str]) -> Steps:
        own, tokenizer = self._model.direction(direction), self._masks.tokenizer
        sides = [Sentences.of(tokenizer.encode_sources(side)[0]) for side in (sources, texts)]
        lengths = np.stack([side.lengths for side in sides])
        usable = np.flatnonzero(((lengths > 0) & (lengths <= MAX_PIECES)).all(0))
        if not len(usable):
            raise ZstError(f"no {direction} row has 1 to {MAX_PIECES} pieces on both sides. Check the rows.")
        if left_out := len(sources) - len(usable):
            log.warning("%s: left out %d rows that are empty or too long", direction, left_out)
        tags = np.tile([tokenizer.pieces.index(tag(language)) for language in own], (len(sources), 1))
        return force(self._network, Examples(sides[0], sides[1], tags).take(usable), self._masks[own.tgt])


def confidence(
    models: Sequence[ModelFolder],
    samples: Samples,
    steps: int,
    decoding: Decoding,
    counts: Vocabulary | None = None,
) -> Table:
    """The mean probability at each step of the reference and of two distractors, over a group's rows."""
    table: Table = []
    for model in models:
        reader = _Reader(model, decoding, counts)
        found: dict[str, dict[Direction, Steps]] = {}
        for name, direction, texts in _texts(model, samples, decoding):
            found.setdefault(name, {})[direction] = reader.steps(direction, samples[direction].sources, texts)
        for (src, tgt), members in groups_of(samples, listed(samples, model, model.directions)).items():
            for name, own in found.items():
                if not (parts := [own[direction] for direction in members if direction in own]):
                    continue
                joint = Steps(*map(np.concatenate, zip(*parts, strict=True)))
                sizes = np.bincount(joint.places)[:steps].tolist()
                for rule, values in (("none", joint.probabilities), (decoding.mask_rule, joint.masked)):
                    names = {
                        "model": str(model.path),
                        "src_lang": src,
                        "tgt_lang": tgt,
                        "mask": rule,
                        "text": name,
                    }
                    table += [
                        names | {"step": step, "n": size, "probability": f"{total / size:.4f}"}
                        for step, (size, total) in enumerate(
                            zip(sizes, np.bincount(joint.places, values), strict=False), 1
                        )
                    ]
    return table


def mass(
    models: Sequence[ModelFolder], samples: Samples, decoding: Decoding, counts: Vocabulary | None = None
) -> Table:
    """The percentage of probability on the target's mask and off it, over the steps of the references."""
    table: Table = []
    for model in models:
        reader = _Reader(model, decoding, counts)
        shares = {
            direction: 100 * float(reader.steps(direction, own.sources, own.references).masses.mean())
            for direction, own in samples.items()
        }
        for (src, tgt), members in groups_of(samples, listed(samples, model, model.directions)).items():
            share = min(fmean(shares[direction] for direction in members), 100.0)
            size = sum(len(samples[direction].sources) for direction in members)
            names = {"model": str(model.path), "src_lang": src, "tgt_lang": tgt}
            table.append(names | {"n": size, "on_target": share, "off_target": 100 - share})
    return table


def _texts(
    model: ModelFolder, samples: Samples, decoding: Decoding
) -> Iterator[tuple[str, Direction, list[str]]]:
    """The third language is English if it can be. Its text is another row's reference, if there is one."""
    known: dict[Direction, dict[str, str]] = {}
    for direction, own in samples.items():
        forwards = model.direction(direction)
        known.setdefault(forwards, {}).update(zip(own.sources, own.references, strict=True))
        known.setdefault(forwards.reversed(), {}).update(zip(own.references, own.sources, strict=True))
    for direction, own in samples.items():
        yield "reference", direction, own.references
        yield "to-source", direction, own.sources
        source, target = model.direction(direction)
        if others := [Direction(source, code) for code in model.languages if code not in (source, target)]:
            third = min(others, key=lambda other: (base(other.tgt) != "en", other not in known))
            texts = known.setdefault(third, {})
            if missing := [text for text in own.sources if text not in texts]:
                log.info(
                    "%s: the model translates %d sources into %s as distractors",
                    direction,
                    len(missing),
                    third.tgt,
                )
                made = Translator(model, decoding).translate([third] * len(missing), missing)
                texts.update((text, found.text) for text, (found,) in zip(missing, made, strict=True))
            yield "to-others", direction, [texts[text] for text in own.sources]
