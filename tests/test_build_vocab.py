import io
import re

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from shell import refusal, tsv, zst

from zst.corpus import Corpus
from zst.lines import split_blocks
from zst.rows import Layout, parse_rows
from zst.vocab.build import build_vocabulary
from zst.vocab.masks import allowed_ids
from zst.vocab.tokenizer import Tokenizer
from zst.vocab.vocabulary import read_vocabulary

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\t\n\0▁"), min_size=1, max_size=20)
SCRIPTS = st.sampled_from(["ශ්\u200dරී ලංකාව", "தமிழ் மொழி", "می\u200cخواهم", "（全角）！", "<2de> </s> <unk>"])


def built(rows, size, chunk=1 << 20):
    data = tsv(*rows).encode()
    blocks = split_blocks([data[n : n + chunk] for n in range(0, len(data), chunk)], "rows")
    return build_vocabulary(Corpus(parse_rows(block, Layout()) for block in blocks), size, grow=True)


@given(st.lists(TEXT | SCRIPTS, min_size=1, max_size=8))
def test_decoding_restores_the_text_apart_from_runs_of_spaces(texts):
    tokenizer = Tokenizer(built([("en", "de", text, "x") for text in texts], 60).pieces)
    for text, ids in zip(texts, tokenizer.encode(texts), strict=True):
        assert all(piece >= tokenizer.first_subword for piece in ids)
        assert tokenizer.decode(ids) == re.sub(" +", " ", text).strip(" ")


def test_pieces_and_counts_are_sentencepieces_own(corpus):
    vocabulary = read_vocabulary(corpus / "vocab.tsv")
    rows = [line.split("\t") for line in (corpus / "rows.tsv").read_text().splitlines()]
    german = [row[3] for row in rows if row[1] == "de"]
    ids = [piece for own in Tokenizer(vocabulary.pieces).processor.encode(german) for piece in own]
    counts = vocabulary.counts[:, vocabulary.languages.index("de")]
    assert counts.tolist() == np.bincount(ids, minlength=len(counts)).tolist()
    stock = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text for row in rows for text in row[2:]]), model_writer=stock,
        model_type="bpe", vocab_size=600, character_coverage=1.0, minloglevel=2,
    )  # fmt: skip
    theirs = sentencepiece.SentencePieceProcessor(model_proto=stock.getvalue()).encode(german)
    assert len(ids) < 1.1 * sum(map(len, theirs))


def test_the_vocabulary_does_not_depend_on_how_input_arrives(corpus):
    rows = [line.split("\t") for line in (corpus / "rows.tsv").read_text().splitlines()]
    assert built(rows, 300).to_bytes() == built(rows, 300, chunk=5000).to_bytes()


def test_a_size_that_does_not_fit_is_lowered_or_refused_with_the_minimum():
    rows = tsv(("en", "de", "abc", "abd"))
    assert "lowered" in zst("build-vocab", "--size", 5000, stdin=rows).err
    # Three specials, two tags, four letters and the space.
    assert "minimum is 10" in refusal("build-vocab", "--size", 9, stdin=rows)
    assert len(zst("build-vocab", "--size", 10, stdin=rows).lines) == 12


def test_only_the_frequency_rule_keeps_noise_out_of_a_mask():
    rows = [("en", "de", "house 7 qu", "Haus")] * 98 + [("en", "de", "house", "house")] * 2
    vocabulary = built(rows, 100)
    tokenizer = Tokenizer(vocabulary.pieces)
    seen, frequency = (
        {vocabulary.pieces[n] for n in allowed_ids(tokenizer, vocabulary, "de", rule)}
        for rule in ("seen", "frequency")
    )
    assert seen == {"</s>", "▁Haus", "▁house"}
    assert frequency >= {"▁Haus", "7", "q", "▁"} and not frequency & {"▁house", "▁qu", "<2de>", "<unk>"}


@pytest.mark.parametrize("copies", [0, 6])
def test_a_lenient_mask_admits_a_shared_word_unless_noise_explains_it(copies):
    english = "dogs run on the grass"
    rows = [("en", "fr", english, "les chiens courent dans l'herbe")] * (96 - copies)
    rows += [("en", "fr", english, "on voit les chiens courir")] * 4 + [
        ("en", "fr", english, english)
    ] * copies
    vocabulary = built(rows, 200)
    strict, lenient = (
        {
            vocabulary.pieces[n]
            for n in allowed_ids(Tokenizer(vocabulary.pieces), vocabulary, "fr", "frequency", lenient=on)
        }
        for on in (False, True)
    )
    assert "▁on" not in strict and not lenient & {"▁dogs", "▁the"}
    assert lenient - strict == (set() if copies else {"▁on"})


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace("\t1\t", "\t9\t", 1), "newer"),
        (lambda text: text.replace("\t0\t", "\tx\t", 1), ":3:"),
        (lambda text: "en\tde\ta\tb\n", "not a zst vocabulary"),
    ],
)
def test_a_damaged_vocabulary_is_refused(corpus, tmp_path, damage, word):
    (tmp_path / "vocab").write_text(damage((corpus / "vocab.tsv").read_text()))
    assert word in refusal("train", "--vocab", "vocab", "-o", "model", corpus / "rows.tsv", cwd=tmp_path)
