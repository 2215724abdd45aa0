"""BLEU and chrF. sacreBLEU tokenizes, computes the scores and signs them; a kernel counts the n-grams."""

import struct
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from zst.languages import base, unspaced
from zst.lines import Spans
from zst.native import Kernel

_count_matches = Kernel("zst.scoring.ngrams", "count_matches")
_BLEU_FIGURES = 10
_CACHED_WORDS = 200_000


class Quality:
    """Statistics add up over rows: BLEU's ten, then chrF's eighteen, in sacreBLEU's order."""

    def __init__(self, tokenizer: str) -> None:
        self._bleu, self._chrf = BLEU(tokenize=tokenizer), CHRF()
        self._tokens = _Tokens(self._bleu.tokenizer)
        self._tokenizer = tokenizer

    def statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
        """[row, 28]. `references` holds a sequence of texts for each reference."""
        texts = [text for side in (hypotheses, *references) for text in side]
        letters = _spans([("".join(text.split())).encode("utf-32-le") for text in texts], np.uint32)
        if self._tokenizer == "char":
            words = letters
        elif self._tokenizer == "13a":  # it never looks past a space, so a word is tokenized only once
            words = _spans(
                [b"".join(map(self._tokens.__getitem__, text.split())) for text in texts], np.int64
            )
        else:
            words = _spans([self._tokens.ids(text) for text in texts], np.int64)
        return np.hstack(
            [self.bleu_statistics(words, len(references)), self._for_chrf(letters, len(references))]
        )

    def scores(self, statistics: np.ndarray) -> tuple[float, float]:
        """BLEU and chrF, from the sum of rows' statistics."""
        figures = statistics.tolist()
        bleu = self._bleu._compute_score_from_stats(figures[:_BLEU_FIGURES])
        return bleu.score, self._chrf._compute_f_score(figures[_BLEU_FIGURES:])

    def signatures(self, references: int) -> tuple[str, str]:
        self._bleu.num_refs = self._chrf.num_refs = references
        return str(self._bleu.get_signature()), str(self._chrf.get_signature())

    def bleu_statistics(self, words: Spans, references: int) -> np.ndarray:
        """[row, 10], from int64 token ids: all the hypotheses, then all of each reference."""
        totals, _, jointly = _matches(words, references, self._bleu.max_ngram_order)
        own, others = totals[0, :, 0], totals[1:, :, 0]
        closest = (2 * np.abs(others - own) + (others > own)).argmin(0)  # of two equally close, the shorter
        return np.column_stack([own, others[closest, np.arange(len(own))], jointly, totals[0]])

    def _for_chrf(self, letters: Spans, references: int) -> np.ndarray:
        totals, each, _ = _matches(letters, references, self._chrf.char_order)
        theirs = totals[1:].transpose(1, 0, 2)
        choices = np.stack([totals[0][:, None] * (theirs > 0), theirs, each], 3).reshape(
            len(each), references, -1
        )
        if references == 1:
            return choices[:, 0]
        return np.array([max(row, key=self._chrf._compute_f_score) for row in choices.tolist()])


def quality_for(language: str) -> Quality:
    """WMT scores Chinese with the `zh` tokenizer and Japanese with `char`."""
    return _quality(
        "zh" if base(language) in ("zh", "yue", "wuu") else "char" if unspaced(language) else "13a"
    )


_quality = cache(Quality)


class _Tokens(dict[str, bytes]):
    def __init__(self, tokenize: Callable[[str], str]) -> None:
        self._tokenize = tokenize

    def ids(self, text: str) -> bytes:
        tokens = self._tokenize(text).split()
        return struct.pack(f"{len(tokens)}q", *map(hash, tokens))

    def __missing__(self, word: str) -> bytes:
        if len(self) > _CACHED_WORDS:
            self.clear()
        ids = self[word] = struct.pack("q", hash(word)) if word.isalnum() else self.ids(word)
        return ids


def _spans(packed: list[bytes], dtype: type) -> Spans:
    data, starts, ends = Spans.of_bytes(packed)
    size = np.dtype(dtype).itemsize
    return Spans(data.view(dtype).astype(np.int64, copy=False), starts // size, ends // size)


def _matches(texts: Spans, references: int, orders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The n-grams of each text, [side, row, order], and the matches of `count_matches`."""
    lengths = (texts.ends - texts.starts).reshape(references + 1, -1)
    slots = 6 * int(lengths[0].max()) + 16
    each = np.empty((lengths.shape[1], references, orders), np.int64)
    jointly = np.empty((lengths.shape[1], orders), np.int64)
    table = np.empty(slots, np.uint64), np.empty((slots, 3), np.int32)
    _count_matches(texts, np.zeros(len(texts.data), np.uint64), *table, each, jointly)
    return np.maximum(lengths[:, :, None] - np.arange(orders), 0), each, jointly
