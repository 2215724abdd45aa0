"""From corpus rows to a statistical model's folder."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from zst import languages, model_folder
from zst.errors import ZstError
from zst.languages import Direction
from zst.lines import read_lines
from zst.model_folder import STATISTICAL, ModelFolder
from zst.rows import REF, SRC, Rows
from zst.smt.phrase.building import FREE, Sentences, align_sentences, build_system
from zst.smt.phrase.decoder import LONGEST_SOURCE
from zst.smt.phrase.system import System, system_file
from zst.smt.phrase.tokens import tokenize
from zst.smt.phrase.tuning import tune

log = logging.getLogger(__name__)

MAX_WORDS = 250  # a longer sentence is left out of training
_HELD_OUT, _LEAST_TUNING, _MOST_TUNING = 400, 20, 1200  # rows
Pairs = list[tuple[list[str], list[str]]]


@dataclass(frozen=True)
class Job:
    output: Path
    rows: Iterable[Rows]
    valid: Iterable[Rows] | None = None
    lm_texts: Sequence[tuple[str, Path]] = field(default_factory=list)  # by language
    kind: str = "phrase"
    one_way: bool = False
    overwrite: bool = False


def train_statistical(job: Job) -> ModelFolder:
    with model_folder.claim_for_kind(job.output, STATISTICAL, job.overwrite):
        corpus = _pairs(job.rows, job.one_way, MAX_WORDS)
        if not corpus:
            raise ZstError(
                f"the input has no row with 1 to {MAX_WORDS} words on each side. Training needs a corpus."
            )
        directions = sorted({*corpus, *(d.reversed() for d in corpus if not job.one_way)})
        codes = sorted({language for direction in corpus for language in direction})
        valid = None if job.valid is None else _validation(job.valid, job.one_way, codes, corpus)
        further: dict[str, list[list[str]]] = {}
        for language, path in job.lm_texts:
            own = further.setdefault(
                languages.choose(language, {d.tgt for d in directions}, "the corpus's target side"), []
            )
            own += filter(None, (tokenize(line.decode()) for line in read_lines(path)))

        def write_files(folder: Path) -> None:
            for direction, pairs in corpus.items():
                ways = (
                    [direction]
                    if job.one_way or direction.src == direction.tgt
                    else [direction, direction.reversed()]
                )
                extra = [further.get(way.tgt, []) for way in ways]
                systems = _train(
                    ways, pairs, None if valid is None else valid.get(direction, []), extra, job.kind
                )
                for way, system in zip(ways, systems, strict=True):
                    system.save(folder / system_file(way))

        model = ModelFolder(job.output, STATISTICAL, {"model": job.kind}, codes, directions, [], {})
        model_folder.publish(model, write_files)
    return model


def _train(
    ways: list[Direction], pairs: Pairs, valid: Pairs | None, further: Sequence[Sentences], kind: str
) -> list[System]:
    """Without `valid`, a stretch of the rows tunes the weights, and then goes back into the tables."""

    def build(own: Pairs) -> list[System]:
        sides = list(zip(*own, strict=True))
        aligned = align_sentences(sides, kind)
        return [build_system(aligned, way, sides[1 - way], further[way], kind) for way in range(len(ways))]

    held = min(_HELD_OUT, len(pairs) // 10) if valid is None else 0
    tuning = [pair for pair in valid or pairs[len(pairs) - held :] if max(map(len, pair)) <= LONGEST_SOURCE]
    if len(tuning) < _LEAST_TUNING:
        log.warning(
            "%s: fewer than %d rows to tune on, so the weights are the usual ones", ways[0], _LEAST_TUNING
        )
        return build(pairs)
    sides = list(zip(*tuning[:: -(-len(tuning) // _MOST_TUNING)], strict=True))
    weights: list[np.ndarray] = []
    systems = build(pairs[: len(pairs) - held])
    for way, system in enumerate(systems):
        tune(system, sides[way], sides[1 - way], FREE[kind])
        weights.append(system.weights)
        log.info("%s: learnt from %d rows, tuned on %d", ways[way], len(pairs), len(sides[0]))
    if held:
        systems = build(pairs)
        for system, own in zip(systems, weights, strict=True):
            system.weights = own
    return systems


def _pairs(blocks: Iterable[Rows], one_way: bool, most_words: float) -> dict[Direction, Pairs]:
    """Unless `one_way`, the rows of two opposite directions are gathered under the first in the alphabet."""
    corpus: dict[Direction, Pairs] = {}
    left_out = 0
    for rows in blocks:
        sides = (map(tokenize, rows.column(column).texts()) for column in (SRC, REF))
        for number, source, target in zip(rows.direction_ids.tolist(), *sides, strict=True):
            direction = rows.directions[number]
            if not 0 < len(source) <= most_words or not 0 < len(target) <= most_words:
                left_out += 1
            elif one_way or direction.src <= direction.tgt:
                corpus.setdefault(direction, []).append((source, target))
            else:
                corpus.setdefault(direction.reversed(), []).append((target, source))
    if left_out:
        log.warning("left out %d rows with an empty side or more than %d words", left_out, most_words)
    return corpus


def _validation(
    blocks: Iterable[Rows], one_way: bool, codes: list[str], corpus: Mapping[Direction, Pairs]
) -> dict[Direction, Pairs]:
    valid: dict[Direction, Pairs] = {}
    for direction, pairs in _pairs(blocks, one_way, MAX_WORDS).items():
        own = Direction(*(languages.choose(code, codes, "the training corpus") for code in direction))
        valid.setdefault(own, []).extend(pairs)
    if valid.keys().isdisjoint(corpus):
        raise ZstError("--valid has no usable row in a trained direction. Add some, or drop --valid.")
    return valid
