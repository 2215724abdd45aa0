"""Language models of plain lines: build one, and score with one."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from zst.errors import ZstError
from zst.lines import Block
from zst.smt.index import Index, Text, starts_of
from zst.smt.lm.arpa import arpa_text, read_arpa
from zst.smt.lm.automaton import automaton_of
from zst.smt.lm.ngrams import MARKS, UNKNOWN, estimate
from zst.smt.lm.words import hashes_for, split_text


def build_arpa(blocks: Iterable[Block], order: int = 3, smoothing: str = "kneser-ney") -> Iterator[bytes]:
    vocabulary, names = Index(hashes_for(MARKS)), list(map(str.encode, MARKS))
    parts, lengths = [], []
    for block in blocks:
        words = split_text(block.data)
        parts.append(vocabulary.add(words.hashes))
        lengths.append(np.diff(words.firsts))
        highest = np.maximum.accumulate(np.r_[len(names) - 1, parts[-1]])
        names += words.spans.take(np.flatnonzero(np.diff(highest))).raw()
    if not sum(map(len, parts)):
        raise ZstError("the input has no words. A language model needs text.")
    text = Text(np.concatenate(parts), starts_of(np.concatenate(lengths)))
    return arpa_text(estimate(text, len(names), order, smoothing), names)


class LineScorer:
    """The sums over all lines so far are kept, for the perplexity."""

    def __init__(self, path: Path) -> None:
        orders, self._vocabulary = read_arpa(path)
        self._automaton = automaton_of([orders])
        self.log_probability, self.tokens, self.unknown = 0.0, 0, 0

    def score(self, lines: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For lines that end with LF: log10 probabilities, tokens with the end mark, and unknown words."""
        words = split_text(lines)
        text = Text(np.maximum(self._vocabulary.find(words.hashes), UNKNOWN), words.firsts)
        scores, tokens = self._automaton.score(text), text.lengths + 1
        unknown = np.diff(np.searchsorted(np.flatnonzero(text.words == UNKNOWN), text.starts))
        self.log_probability += scores.sum()
        self.tokens, self.unknown = self.tokens + int(tokens.sum()), self.unknown + int(unknown.sum())
        return scores, tokens, unknown

    def annotate(self, block: Block) -> bytes:
        fields = np.empty((len(block.lines.ends), 4), object)
        fields[:, 0] = block.data.split(b"\n")[:-1]
        fields[:, 1], fields[:, 2], fields[:, 3] = self.score(block.data)
        return b"%s\t%.6f\t%d\t%d\n" * len(fields) % tuple(fields.ravel().tolist())

    @property
    def perplexity(self) -> float:
        return float(np.power(10.0, min(-self.log_probability / self.tokens, 300)))
