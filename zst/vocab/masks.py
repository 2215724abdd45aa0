"""Which pieces a translation into a language may use."""

import unicodedata
from collections import Counter

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.vocab.tokenizer import EOS, SPACE, Tokenizer
from zst.vocab.vocabulary import Vocabulary

_LEAST_SHARE = 0.12  # of a piece's highest relative frequency in any language
_LEAST_SCRIPT_SHARE = 0.01  # of a language's letters


def allowed_ids(tokenizer: Tokenizer, vocabulary: Vocabulary, language: str, rule: str | None) -> np.ndarray:
    """The sorted ids that `rule` allows, with the end mark. Without a rule, every subword is allowed."""
    allowed = np.ones(len(tokenizer.pieces), bool) if rule is None else _mask(vocabulary, language, rule)
    allowed[: tokenizer.first_subword] = False
    allowed[EOS] = True
    return np.flatnonzero(allowed)


def _mask(vocabulary: Vocabulary, language: str, rule: str) -> np.ndarray:
    counted = [code for code, n in zip(vocabulary.languages, vocabulary.counts.sum(0), strict=True) if n]
    if (found := languages.closest(language, counted)) is None:
        raise ZstError(
            f"the vocabulary has no counts for {language}, only for {', '.join(counted)}. "
            "Count text in that language with zst build-vocab -m MODEL."
        )
    column = vocabulary.languages.index(found)
    counts = vocabulary.counts[:, column]
    if rule == "seen":
        return counts > 0
    frequencies = vocabulary.counts / np.maximum(vocabulary.counts.sum(0), 1)
    typical = (counts > 0) & (frequencies[:, column] >= _LEAST_SHARE * frequencies.max(1))
    return typical | _spelling(vocabulary.pieces, counts)


def _spelling(pieces: list[str], counts: np.ndarray) -> np.ndarray:
    """The pieces that names and numbers need: those without letters, and the script's single letters."""
    letters = [[c for c in piece.lstrip(SPACE) if unicodedata.category(c)[0] in "LM"] for piece in pieces]
    scripts: Counter[str] = Counter()
    for found, count in zip(letters, counts.tolist(), strict=True):
        if found and count:
            scripts[_script(found[0])] += count * len(found)
    own = {script for script, count in scripts.items() if count >= _LEAST_SCRIPT_SHARE * scripts.total()}
    return np.array(
        [
            not found or (len(piece) == 1 and _script(piece) in own)
            for piece, found in zip(pieces, letters, strict=True)
        ]
    )


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
