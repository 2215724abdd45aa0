"""What a release has stored must open in every later one, and a damaged file must give a message."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shell import ROOT, zst

from zst import api
from zst.errors import ZstError
from zst.vocab.vocabulary import read_vocabulary

STORED = ROOT / "tests/stored/format-1"  # never to be made again


@pytest.mark.parametrize("kind", ["transformer", "imported", "phrase", "word"])
def test_a_stored_model_translates_as_it_did(kind, tmp_path):
    model = shutil.copytree(STORED / kind, tmp_path / kind)
    options = ["--beam", 1, "--vocab", STORED / "imported.vocab"] if kind == "imported" else ["--mask"]
    found = zst("translate", "-m", model, *options, "--compute-type", "float32", STORED / "rows.tsv")
    assert found.data == (STORED / f"{kind}.tsv").read_bytes()


def test_a_stored_vocabulary_is_read_whole():
    path = STORED / "transformer/vocab.tsv"
    assert read_vocabulary(path).to_bytes() == path.read_bytes()


def damaged(data, original):
    start = data.draw(st.integers(0, len(original)) | st.integers(0, 60))
    patch = data.draw(st.text('\t\n\0"{}[],:.-019ae▁', max_size=4)).encode()
    return original[:start] + patch + original[start + data.draw(st.integers(0, 12)) :]


@given(st.data())
def test_a_damaged_vocabulary_gives_a_message_or_counts(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged.tsv"
    path.write_bytes(damaged(data, (STORED / "transformer/vocab.tsv").read_bytes()))
    try:
        vocabulary = read_vocabulary(path)
        assert vocabulary.counts.shape == (len(set(vocabulary.pieces)), len(vocabulary.languages))
    except ZstError as error:
        assert str(path) in str(error)


@given(st.data(), st.sampled_from(["model.json", "en.de.safetensors"]))
def test_a_damaged_model_gives_a_message_or_the_same_translation(tmp_path_factory, data, name):
    model = shutil.copytree(STORED / "phrase", tmp_path_factory.getbasetemp() / "damaged", dirs_exist_ok=True)
    (model / name).write_bytes(damaged(data, (model / name).read_bytes()))
    try:
        found = api.Model(model).translate(["The farmer buys"], "en", "de")
        assert found == api.Model(STORED / "phrase").translate(["The farmer buys"], "en", "de")
    except ZstError as error:
        assert str(model) in str(error)
