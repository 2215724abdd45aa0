"""From tokenised sentence pairs to an untuned system."""

from collections.abc import Sequence

import numpy as np

from zst.smt.align.aligner import Aligned, align
from zst.smt.align.bitext import Bitext
from zst.smt.lm.ngrams import UNKNOWN
from zst.smt.phrase import table as t
from zst.smt.phrase.parallel_text import NUMBER_CLASS, parallel_text
from zst.smt.phrase.phrases import guessed_entries, phrase_entries
from zst.smt.phrase.system import System
from zst.smt.phrase.tokens import key_of
from zst.smt.phrase.words import word_entries

Sentences = Sequence[Sequence[str]]
_DISTORTION_LIMIT = 12
# Where tuning starts: about the mean of where it ends for Sinhala, Tamil and English.
_OWN = 1.6, 1.35, 0.6, 0.7, -0.9, 3.2, -0.1, -0.5, -0.9, -0.25, -2.5
_WEIGHTS = {
    "phrase": np.r_[_OWN, -0.25, [1.25] * (2 * t.TURNS), 1.9, 0.85, 0.45],
    "word": np.zeros(t.FEATURES),
}
_WEIGHTS["word"][[t.BACKWARD, t.LANGUAGE, t.WORDS, t.DISTORTION]] = 1, 1, 1, -0.4
# The noisy channel multiplies its two probabilities as they are.
FREE = {"phrase": np.ones(t.FEATURES, bool), "word": np.isin(np.arange(t.FEATURES), [t.WORDS, t.DISTORTION])}


def align_sentences(sides: Sequence[Sentences], kind: str) -> Aligned:
    bitext = Bitext.of(*([list(map(key_of, words)) for words in side] for side in sides))
    return align(bitext, "agree" if kind == "phrase" else "agree-ibm3")


def build_system(aligned: Aligned, way: int, targets: Sentences, further: Sentences, kind: str) -> System:
    text = parallel_text(aligned, way, targets, further)
    passing = t.plain_entries(
        np.zeros(2, int), np.ones(2, int), text.streams_of(np.array([UNKNOWN, UNKNOWN]))
    )
    passing.tokens[1, t.PASS_NUMBER] = NUMBER_CLASS
    if kind == "phrase":
        phrases = phrase_entries(text)
        others, streams = [passing, guessed_entries(text, phrases, aligned, way)], t.STREAMS
        for own in others:
            own.turns[:] = phrases.turns.mean(0) if len(phrases.turns) else 0
        table = t.join_tables([*others, phrases])
    else:
        table, streams = t.join_tables([passing, word_entries(text, aligned.fertile[1 - way])]), 1
    table = table.take(np.r_[:2, 2 + np.argsort(table.sources[2:], kind="stable")])
    return System(
        text.source_words, text.target_words, text.capitals, table._replace(tokens=table.tokens[:streams]),
        text.language_models(streams), _WEIGHTS[kind], _DISTORTION_LIMIT,
    )  # fmt: skip
