"""Kindred pieces: who they are, and that they learn together."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from shell import tsv, zst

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


def test_words_that_share_no_row_meet_through_english(corpus, tmp_path):
    given = ("--vocab", corpus / "vocab.tsv", corpus / "rows.tsv")
    zst("train", "--preset", "tiny", "--max-time", 0.01, "-j", 1, "-o", tmp_path, *given)
    matrix, pieces = Sparse.read(tmp_path / "training" / TRAITS), read_vocabulary(given[1]).pieces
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
