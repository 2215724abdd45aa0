"""Which pieces a translation into a language may use."""

import unicodedata
from functools import lru_cache

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.model_folder import IMPORTED, ModelFolder
from zst.vocab.stored import open_vocabulary
from zst.vocab.tokenizer import SPACE, Subwords
from zst.vocab.vocabulary import Vocabulary

_LEAST_SHARE = 0.12  # of a piece's highest relative frequency in any language
_LEAST_SCRIPT_SHARE = 0.01  # of a language's letters
_BENEFIT_OF_DOUBT = 1.0  # occurrences that a sample may have missed by chance
_MOST_EVIDENCE = 10_000  # pieces; a longer sample says more about its subject, but not about its language


class Masks(dict[str, np.ndarray]):
    """A model's allowed ids for each target language, by its own counts or by those of a `sample`."""

    def __init__(self, model: ModelFolder, rule: str | None, sample: Vocabulary | None = None) -> None:
        self.tokenizer, own = open_vocabulary(model)
        self._vocabulary, self._rule = own.recounted(sample) if sample else own, rule
        self._sampled = model.kind == IMPORTED or not np.array_equal(own.counts, self._vocabulary.counts)

    def __missing__(self, language: str) -> np.ndarray:
        self[language] = allowed_ids(self.tokenizer, self._vocabulary, language, self._rule, self._sampled)
        return self[language]


def allowed_ids(
    tokenizer: Subwords, vocabulary: Vocabulary, language: str, rule: str | None, sampled: bool = False
) -> np.ndarray:
    """The sorted ids that `rule` allows, with the end mark. Without a rule, every subword is allowed."""
    allowed = tokenizer.subwords.copy()
    if rule:
        column = _column(vocabulary, language)
        allowed &= (
            vocabulary.counts[:, column] > 0 if rule == "seen" else _typical(vocabulary, column, sampled)
        )
    allowed[tokenizer.end] = True
    return np.flatnonzero(allowed)


def _column(vocabulary: Vocabulary, language: str) -> int:
    counted = [code for code, n in zip(vocabulary.languages, vocabulary.counts.sum(0), strict=True) if n]
    if (found := languages.closest(language, counted)) is None:
        raise ZstError(
            f"the vocabulary has no counts for {language}{', only for ' * bool(counted)}{', '.join(counted)}. "
            "Count text in that language with zst build-vocab -m MODEL, and pass the result as --vocab."
        )
    return vocabulary.languages.index(found)


def _typical(vocabulary: Vocabulary, column: int, sampled: bool) -> np.ndarray:
    """The frequency rule. Names and numbers can always be spelt, from single letters and letterless pieces."""
    counts, totals = vocabulary.counts[:, column], vocabulary.counts.sum(0)
    least = _LEAST_SHARE * (vocabulary.counts / np.maximum(totals, 1)).max(1) * totals[column]
    scripts, sizes = _spellings(tuple(vocabulary.pieces))
    volumes = np.bincount(scripts, counts * sizes)
    in_script = (volumes >= _LEAST_SCRIPT_SHARE * max(volumes.sum(), 1))[scripts]
    single = np.array([len(piece) == 1 for piece in vocabulary.pieces])
    allowed = ((counts > 0) & (counts >= least)) | (sizes == 0) | (in_script & single)
    if sampled:
        # A piece that a sample lacks is ruled out only if it is common enough to be missed. Tokenizers number
        # their pieces roughly by frequency, so Zipf's law says how common.
        zipf = 1 / np.arange(1, len(counts) + 1) / np.log(len(counts))
        expected = np.maximum(least, _LEAST_SHARE * zipf * min(totals[column], _MOST_EVIDENCE))
        allowed |= in_script & (counts + _BENEFIT_OF_DOUBT >= expected)
    return allowed


@lru_cache(maxsize=1)
def _spellings(pieces: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For each piece, a number for the script of its first letter, and how many letters it has."""
    others = {ord(c): None for c in set("".join(pieces)) if unicodedata.category(c)[0] not in "LM"}
    letters = [piece.translate(others) for piece in pieces]
    # A byte, spelt <0xC3>, is of no one script.
    firsts = [
        SPACE if piece.startswith("<0x") else own[:1] for piece, own in zip(pieces, letters, strict=True)
    ]
    names = {first: unicodedata.name(first or "\0", "").partition(" ")[0] for first in set(firsts)}
    numbers = {name: number for number, name in enumerate(set(names.values()))}
    return np.array([numbers[names[first]] for first in firsts]), np.array(list(map(len, letters)))
