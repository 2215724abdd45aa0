"""Cut a source that is longer than any the model has learnt from into parts that it can take."""

from collections.abc import Sequence

import numpy as np

from zst.vocab.tokenizer import SPACE

_INSIDE_WORD, _WORD, _CLAUSE, _SENTENCE = range(4)


class Cutter:
    def __init__(self, pieces: Sequence[str], longest: int) -> None:
        self._longest = longest
        self._opens_word = np.array([piece.startswith(SPACE) for piece in pieces])
        self._after = np.array([_pause_after(piece) for piece in pieces])
        self._needs_space = np.array([piece[-1].isascii() for piece in pieces])  # the dot of 3.5 ends nothing

    def parts(self, ids: list[int]) -> list[list[int]]:
        """`ids` whole if they fit; else its sentences, and a long one cut at a comma or between words."""
        if len(ids) <= self._longest:
            return [ids] if ids else []
        before, after = np.array(ids[:-1]), np.array(ids[1:])
        pauses = np.where(self._opens_word[after] | ~self._needs_space[before], self._after[before], 0)
        pauses = np.maximum(pauses, self._opens_word[after] * _WORD)  # pauses[i] is between i and i + 1
        parts, start = [], 0
        while start < len(ids):
            window = pauses[start : start + self._longest]
            if (window == _SENTENCE).any():
                size = int(window.argmax()) + 1
            elif len(ids) - start <= self._longest:
                size = self._longest
            else:
                size = len(window) - int(window[len(window) // 4 :][::-1].argmax())
            parts.append(ids[start : start + size])
            start += size
        return parts


def _pause_after(piece: str) -> int:
    return (
        _SENTENCE if piece[-1] in ".!?。！？।؟" else _CLAUSE if piece[-1] in ",;:，、；：،" else _INSIDE_WORD
    )
