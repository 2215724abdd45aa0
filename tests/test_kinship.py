"""Kindred pieces: who they are, and that they learn together."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from shell import tsv, zst

from zst.languages import Direction
from zst.neural import kinship
from zst.neural.encoded import EncodedCorpus, Group
from zst.neural.kinship import TRAITS
from zst.neural.mix import Mix
from zst.neural.sparse import Sparse
from zst.vocab.vocabulary import read_vocabulary

SIZE = 6
ENTRIES = st.lists(st.tuples(*[st.integers(0, SIZE - 1)] * 2, st.integers(1, 9)), max_size=20)


def dense(matrix, shape=(SIZE, SIZE)):
    table = np.zeros(shape)
    table[matrix.rows, matrix.columns] = matrix.values
    return table


def sparse(entries):
    return Sparse.sum(np.array(entries, np.int64).reshape(-1, 3).T)


@given(ENTRIES)
def test_sparse_algebra_is_numpys(entries):
    table = np.zeros((SIZE, SIZE))
    for row, column, value in entries:
        table[row, column] += value
    matrix = sparse(entries)
    assert (dense(matrix) == table).all()
    assert (dense(matrix.transposed()) == table.T).all()
    assert (dense(matrix.squared()) == table @ table).all()


@given(ENTRIES)
def test_the_traits_gradient_is_that_of_the_move(entries):
    matrix = sparse([*entries, (SIZE - 1, SIZE - 1, 1)])
    mix, moved = Mix(matrix, torch.device("cpu")), torch.zeros(SIZE, SIZE)
    mix.move(moved, torch.eye(SIZE))
    np.testing.assert_allclose(moved / moved.sum(), dense(matrix) / matrix.values.sum(), atol=1e-6)
    np.testing.assert_allclose(mix.gradient(torch.eye(SIZE)), dense(matrix).T)


@given(st.integers(40, 20_000), st.floats(1e-4, 2), st.integers(1, 256))
def test_the_sample_is_bounded_and_has_no_held_out_row(size, share, length):
    rows = np.zeros(size, [("length", np.int16, 2)])
    rows["length"] = np.where(np.random.default_rng(size).random((size, 1)) < 0.2, length, 2)
    group = Group(Direction("en", "de"), 0, size, (0, 0), size // 20)
    corpus = EncodedCorpus(np.zeros(0), rows, [group], length)
    (sample,) = kinship._sample(corpus, share)
    assert len(set(sample) & set(range(size)) - set(corpus.held_rows(group))) == len(sample) > 0
    assert rows["length"][sample].prod(1, np.int64).sum() < 1.2 * kinship._MOST_CELLS


def test_words_that_share_no_row_meet_through_english(corpus, tmp_path):
    given = ("--vocab", corpus / "vocab.tsv", corpus / "rows.tsv")
    zst("train", "--preset", "tiny", "--max-time", 0.01, "-j", 1, "-o", tmp_path, *given)
    matrix, pieces = Sparse(**load_file(tmp_path / "training" / TRAITS)), read_vocabulary(given[1]).pieces
    table = dense(matrix, (len(pieces), matrix.columns.max() + 1))
    assert np.linalg.norm(table, axis=1) == pytest.approx(1)
    nearest = np.argsort(-table @ table[pieces.index("▁findet")])[:4]
    assert {pieces[piece] for piece in nearest} == {"▁findet", "▁finds", "▁trouve", "▁encuentra"}


@pytest.mark.parametrize(
    "rows", [[("en", "de", "a", "a")], [("en", "de", "a", "b"), ("en", "fr", "c d", "e")]]
)
def test_a_corpus_too_small_to_align_still_trains(rows, tmp_path):
    options = ("--preset", "tiny", "--max-steps", 2, "-j", 1, "--valid", tmp_path / "valid.tsv")
    options[-1].write_text(data := tsv(*rows))
    assert float(zst("train", *options, "-o", tmp_path / "m", stdin=data).records[-1]["valid_loss"]) > 0
