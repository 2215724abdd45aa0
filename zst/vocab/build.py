"""Learn joint BPE pieces from a corpus, and count them by language."""

import io
import logging
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from statistics import median_high

import numpy as np
import sentencepiece

from zst.corpus import Corpus, Side, side_of
from zst.errors import ZstError
from zst.model_folder import ModelFolder
from zst.rows import REF, SRC, Rows
from zst.vocab.masks import allowed_ids
from zst.vocab.stored import open_vocabulary
from zst.vocab.tokenizer import SPACE, SPECIALS, Subwords, Tokenizer, tag
from zst.vocab.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_SAMPLE_BYTES_PER_PIECE = 1500  # BPE's merges settle long before a large corpus ends
_MIN_SAMPLE_BYTES = 12 << 20
_MAX_WORD = 256  # characters; BPE learns from no more of a run without spaces


def build_vocabulary(corpus: Corpus, size: int, grow: bool = False) -> Vocabulary:
    """With `grow`, `size` is only a wish: it fits itself to the corpus without a word."""
    if not corpus.sizes:
        raise ZstError("the input has no rows. A vocabulary needs a corpus.")
    reserved = [*SPECIALS, *map(tag, corpus.languages)]
    characters, volumes = _survey(corpus)
    if characters == {SPACE}:
        raise ZstError("the rows hold no text. A vocabulary needs a corpus.")
    minimum = len(reserved) + len(characters)
    if grow:
        size = max(size, minimum + size // 2)
    if size < minimum:
        raise ZstError(f"--size {size} is too small for the corpus's characters. The minimum is {minimum}.")
    words = _sample_words(corpus, volumes, max(_MIN_SAMPLE_BYTES, size * _SAMPLE_BYTES_PER_PIECE))
    pieces = [*reserved, *_merges(words, size - minimum), *sorted(characters)]
    if len(pieces) < size and not grow:
        log.warning("the corpus has only %d pieces to give, so --size is lowered from %d", len(pieces), size)
    return _count_pieces(Tokenizer(pieces), corpus.sides())


def recount(model: ModelFolder, blocks: Iterable[Rows]) -> Vocabulary:
    """The counts of a model's own pieces in other rows, or in plain text."""
    sides = (
        side._replace(languages=list(map(model.language, side.languages)))
        for rows in filter(len, blocks)
        for side in (side_of(rows, column) for column in ((REF,) if rows.layout.plain else (SRC, REF)))
    )
    tokenizer = open_vocabulary(model)[0]
    vocabulary = _count_pieces(tokenizer, sides)
    for language, counts in zip(vocabulary.languages, vocabulary.counts.T, strict=True):
        if total := counts.sum():
            log.info(
                "%s: %d pieces; the %d different ones cover about %.1f%% of such text; "
                "the mask allows %d of %d",
                *(language, total, np.count_nonzero(counts)),
                100 * (1 - (counts == 1).sum() / total),  # Good and Turing's estimate
                *(len(allowed_ids(tokenizer, vocabulary, language, "frequency", True)), len(counts)),
            )
    return vocabulary


def _count_pieces(tokenizer: Subwords, sides: Iterable[Side]) -> Vocabulary:
    counts: dict[str, np.ndarray] = {}
    for side in sides:
        ids, starts, _ = tokenizer.encode_lines(side.text)
        owners = np.repeat(side.language_ids, np.diff(starts, append=len(ids)))
        ids = ids[np.argsort(owners.astype(np.min_scalar_type(len(side.languages))), kind="stable")]
        groups = np.split(ids, np.cumsum(np.bincount(owners, minlength=len(side.languages)))[:-1])
        for language, group in zip(side.languages, groups, strict=True):
            if language not in counts:
                counts[language] = np.zeros(len(tokenizer.pieces), np.int64)
            np.add.at(counts[language], group, 1)
    if not counts:
        raise ZstError("the input has no rows. A vocabulary needs a corpus.")
    table = np.stack([counts[language] for language in sorted(counts)], axis=1)
    table[~tokenizer.subwords] = 0
    return Vocabulary(tokenizer.pieces, sorted(counts), table)


def _survey(corpus: Corpus) -> tuple[set[str], Counter[str]]:
    """Every character of the corpus, so that no sample can miss one, and each language's bytes."""
    seen = np.zeros(0x110000, bool)
    volumes: Counter[str] = Counter()
    for side in corpus.sides():
        seen[np.frombuffer(side.text.decode().encode("utf-32-le"), np.uint32)] = True
        sizes = np.diff(np.flatnonzero(np.frombuffer(side.text, np.uint8) == 10), prepend=-1)
        for language, volume in zip(side.languages, np.bincount(side.language_ids, sizes), strict=False):
            volumes[language] += int(volume)
    return set(map(chr, np.flatnonzero(seen).tolist())) - set(" \n\0") | {SPACE}, volumes


def _sample_words(corpus: Corpus, volumes: Counter[str], budget: int) -> Counter[bytes]:
    """Word counts in a seeded sample that takes equally much of each language that has enough."""
    quota = min(budget / len(volumes), median_high(volumes.values()))
    generators = np.random.default_rng(0), np.random.default_rng(1)  # one a column: block cuts leave no trace
    words: Counter[bytes] = Counter()
    for pair in corpus.pairs():
        for side, generator in zip(pair, generators, strict=True):
            shares = np.array([quota / volumes[language] for language in side.languages])
            chosen = generator.random(len(side.language_ids)) < shares[side.language_ids]
            words.update(b" ".join(compress(side.text.split(b"\n"), chosen.tolist())).split())
    return words


def _merges(words: Counter[bytes], count: int) -> list[str]:
    """Up to `count` pieces of two or more characters, in merge order."""
    texts = {word.decode().replace("\0", "")[:_MAX_WORD]: n for word, n in sorted(words.items())}
    texts.pop("", None)
    if not count or not texts:
        return []
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{text}\t{n}" for text, n in texts.items()),
        model_writer=model,
        input_format="tsv",
        model_type="bpe",
        vocab_size=count + len(SPECIALS) + len(set("".join(texts)) | {SPACE}),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = learnt.id_to_piece(list(range(len(SPECIALS), len(learnt))))
    return [piece for piece in pieces if len(piece) > 1][:count]
