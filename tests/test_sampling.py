"""Which examples training sees."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shell import tsv

from zst.corpus import Corpus
from zst.languages import Direction
from zst.lines import split_blocks
from zst.neural.bridging import find_bridges
from zst.neural.encoded import encode_corpus, open_corpus
from zst.neural.examples import Stream, ways_of
from zst.rows import Layout, parse_rows
from zst.vocab.build import build_vocabulary
from zst.vocab.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    """900 en-de rows and 100 en-fr rows, each of which holds its own number."""
    rows = [("en", "fr" if n % 10 == 0 else "de", f"e {n}", f"x {n}") for n in range(1000)]
    corpus = Corpus(parse_rows(block, Layout()) for block in split_blocks([tsv(*rows).encode()], "rows"))
    tokenizer, folder = Tokenizer(build_vocabulary(corpus, 30).pieces), tmp_path_factory.mktemp("encoded")
    encode_corpus(corpus, tokenizer, folder, hold_out=True)
    return open_corpus(folder), tokenizer


def stream(encoded, temperature=1.0, one_way=True):
    corpus, tokenizer = encoded
    return Stream(corpus, tokenizer.tags, ways_of(corpus, one_way), temperature, [1])


def texts(encoded, sentences):
    return list(map(encoded[1].decode, sentences.lists()))


@given(st.integers(1, 949))
def test_a_pass_has_each_row_once_and_no_held_out_row_however_it_is_cut(encoded, cut):
    parts = [stream(encoded).draw(*stretch) for stretch in ((0, cut), (cut, 950 - cut))]
    seen = [text for part in parts for text in texts(encoded, part.sources)]
    corpus = encoded[0]
    held = np.concatenate([corpus.held_rows(group) for group in corpus.groups])
    held_texts = texts(encoded, corpus.sentences(held, np.zeros_like(held)))
    assert sorted(seen + held_texts) == sorted(f"e {n}" for n in range(1000))


def test_rows_are_learnt_both_ways_and_stay_paired(encoded):
    examples = stream(encoded, one_way=False).draw(0, 400)
    pairs = list(zip(texts(encoded, examples.sources), texts(encoded, examples.targets), strict=True))
    assert all(source[1:] == target[1:] for source, target in pairs)
    into_english = examples.tags[:, 1] == encoded[1].tags["en"]
    assert [target[0] == "e" for _, target in pairs] == into_english.tolist() and into_english.mean() == 0.5


def test_temperature_two_samples_by_the_square_root(encoded):
    counts = Counter(stream(encoded, 2.0).draw(0, 4000).tags[:, 1].tolist())
    assert sorted(counts.values()) == pytest.approx([1000, 3000], abs=1)


def test_bridges_lead_through_the_shared_language(encoded):
    assert find_bridges(stream(encoded, one_way=False).ways) == {
        Direction("en", "de"): ["fr"],
        Direction("en", "fr"): ["de"],
    }
