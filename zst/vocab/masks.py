"""Which pieces a translation into a language may use."""

import numpy as np

from zst import languages
from zst.errors import ZstError
from zst.model_folder import IMPORTED, ModelFolder
from zst.vocab.spelling import spellings_of
from zst.vocab.stored import open_vocabulary
from zst.vocab.tokenizer import Subwords
from zst.vocab.vocabulary import Vocabulary

_LEAST_SHARE = 0.12  # of a piece's highest relative frequency in any language
_LEAST_SHARE_IF_CLEAN = 0.01  # the same in a lenient mask, for a language that does not leak into this one
_TELLING_PIECES = 30  # a language's commonest, which show how much of it leaks
_LEAST_SCRIPT_SHARE = 0.01  # of a language's letters
_FOREIGN = -2.5  # log-odds of a spelling
_BENEFIT_OF_DOUBT = 1.0  # occurrences that a sample may have missed by chance
_MOST_EVIDENCE = 10_000  # pieces; a longer sample says more about its subject, but not about its language


class Masks(dict[str, np.ndarray]):
    """A model's allowed ids for each target language, by its own counts or by those of a `sample`."""

    def __init__(self, model: ModelFolder, rule: str | None, sample: Vocabulary | None = None) -> None:
        self.tokenizer, own = open_vocabulary(model)
        self._vocabulary, self._rule = own.recounted(sample) if sample else own, rule
        self._sampled = model.kind == IMPORTED or not np.array_equal(own.counts, self._vocabulary.counts)
        bridged = model.bridged if model.training.get("finished") else []
        self._languages, self._learnt = model.languages, {*model.directions, *bridged}

    def __missing__(self, language: str) -> np.ndarray:
        # A model that has learnt every way into a language stays in it, and a strict mask only hampers it.
        lenient = not self._sampled and all(
            (source, language) in self._learnt for source in self._languages if source != language
        )
        self[language] = allowed_ids(
            self.tokenizer, self._vocabulary, language, self._rule, self._sampled, lenient
        )
        return self[language]


def allowed_ids(
    tokenizer: Subwords,
    vocabulary: Vocabulary,
    language: str,
    rule: str | None,
    sampled: bool = False,
    lenient: bool = False,
) -> np.ndarray:
    """The sorted ids that `rule` allows, with the end mark. Without a rule, every subword is allowed."""
    allowed = tokenizer.subwords.copy()
    if rule:
        column = _column(vocabulary, language)
        allowed &= (
            vocabulary.counts[:, column] > 0
            if rule == "seen"
            else _typical(vocabulary, column, sampled, lenient)
        )
    allowed[tokenizer.end] = True
    return np.flatnonzero(allowed)


def _column(vocabulary: Vocabulary, language: str) -> int:
    counted = [code for code, n in zip(vocabulary.languages, vocabulary.counts.sum(0), strict=True) if n]
    if (found := languages.closest(language, counted)) is None:
        others = f", only for {', '.join(counted)}" if counted else ""
        raise ZstError(
            f"the vocabulary has no counts for {language}{others}. "
            "Count text in that language with zst build-vocab -m MODEL, and pass the result as --vocab."
        )
    return vocabulary.languages.index(found)


def _typical(vocabulary: Vocabulary, column: int, sampled: bool, lenient: bool) -> np.ndarray:
    """The frequency rule. Single letters and letterless pieces remain, to spell names and numbers."""
    counts, totals = vocabulary.counts[:, column], vocabulary.counts.sum(0)
    rates = vocabulary.rates()
    shares = np.full(len(totals), _LEAST_SHARE)
    if lenient:
        shares = np.minimum(shares, _LEAST_SHARE_IF_CLEAN + 2 * _leaks(rates, column))
    least = (shares * rates).max(1) * totals[column]
    spellings = spellings_of(tuple(vocabulary.pieces))
    volumes = np.bincount(spellings.scripts, counts * spellings.letters)
    in_script = (volumes >= _LEAST_SCRIPT_SHARE * max(volumes.sum(), 1))[spellings.scripts]
    allowed = ((counts > 0) & (counts >= least)) | (spellings.letters == 0) | (in_script & spellings.single)
    if sampled:
        # A sample lacks most of its language's pieces. So one is ruled out only if it opens a word of foreign
        # spelling, or is too common to be missed: pieces are numbered by frequency, and follow Zipf's law.
        zipf = 1 / np.arange(1, len(counts) + 1) / np.log(len(counts))
        expected = np.maximum(least, _LEAST_SHARE * zipf * min(totals[column], _MOST_EVIDENCE))
        foreign = spellings.plain_words & (spellings.likeness(counts > 0) < _FOREIGN)
        allowed |= in_script & ~foreign & (counts + _BENEFIT_OF_DOUBT >= expected)
    return allowed


def _leaks(rates: np.ndarray, column: int) -> np.ndarray:
    """For each language, about what share of the text in `column` is really in it."""
    homes, leaks = np.where(rates.any(1), rates.argmax(1), -1), np.ones(rates.shape[1])
    for other in np.unique(homes[homes >= 0]):
        own = rates[homes == other]
        telling = own[np.argsort(own[:, other])[-_TELLING_PIECES:]]
        leaks[other] = np.median(telling[:, column] / telling[:, other])
    return leaks
