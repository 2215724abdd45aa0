import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.phrase_based import phrase_extraction
from shell import lines, refusal, tsv, zst

from zst.smt.index import Text, hashes_of
from zst.smt.lm.automaton import automaton_of
from zst.smt.phrase import table as t
from zst.smt.phrase.building import align_sentences, build_system
from zst.smt.phrase.decoder import Decoder
from zst.smt.phrase.phrases import _instances
from zst.smt.phrase.tokens import detokenize, tokenize

ENGLISH = "The farmer buys a small boat in the garden."
GERMAN = "Der Bauer kauft ein kleines Boot im Garten."
FRENCH = "Le fermier achète un petit bateau dans le jardin."


@pytest.fixture(scope="module")
def smt(corpus):
    rows = [line for line in (corpus / "rows.tsv").read_text().splitlines() if "\tes\t" not in line]
    zst("train-smt", "--valid", two(corpus), "-o", corpus / "smt", stdin=lines(*rows[::5]))
    return corpus / "smt"


def two(corpus):
    (corpus / "two.tsv").write_bytes(
        zst("pair", *(corpus / f"val.{code}" for code in ("en", "de", "fr"))).data
    )
    return corpus / "two.tsv"


def to_german(model, text, *options):
    return zst("translate", "-m", model, "-s", "en", "-t", "de", *options, stdin=text)


@given(
    st.text(
        st.characters(exclude_categories=["Cs", "Lo", "Lm", "Nl", "So", "Mn", "Mc", "Po", "Nd"])
        | st.sampled_from("a1.,-' ්\u200d")
    )
)
def test_tokens_join_into_the_text_again(text):
    assert detokenize(tokenize(text)) == " ".join(text.split())


def test_sinhala_and_tamil_words_stay_whole_and_chinese_is_cut():
    assert tokenize("ශ්‍රී ලංකා, தேசிய 3.5 (T-Shirt)") == [
        "ශ්‍රී",
        "ලංකා",
        " ,",
        "தேசிய",
        "3.5",
        "( ",
        "T-Shirt",
        " )",
    ]
    assert len(tokenize("打开文件。")) == 5 and detokenize(tokenize("打开文件。")) == "打开文件。"


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 4)), min_size=1, max_size=7))
def test_the_phrase_pairs_are_nltks(links):
    sides = (Text(np.arange(size, dtype=np.int32), np.array([0, size])) for size in (6, 5))
    found = _instances(SimpleNamespace(source=next(sides), target=next(sides), links=np.array(list(links)).T))
    expected = {
        (*source, *target) for source, target, *_ in phrase_extraction("a b c d e f", "v w x y z", links)
    }
    assert sorted(map(tuple, found[:, :4].tolist())) == sorted(expected)


def test_the_decoder_finds_the_best_of_all_derivations(corpus):
    sides = [list(map(tokenize, (corpus / f"val.{code}").read_text().splitlines())) for code in ("en", "fr")]
    system = build_system(align_sentences(sides, "phrase"), 0, sides[1], [], "phrase")
    table, weights, automaton = system.table, system.weights, automaton_of(system.language_models)
    source = ["red", "a", "bicycle", "buys"]
    numbers = np.array(list(map(system.source_words.index, source)), np.int32)

    def derivations(left, before, last):
        """Entries, and their score without the language models."""
        if not left:
            yield [], 0.0
        for start, end in itertools.combinations(range(len(source) + 1), 2):
            if left >= set(range(start, end)):
                turn = (
                    t.MONOTONE
                    if start == before[1]
                    else t.SWAP
                    if end == before[0]
                    else t.LEFT + (start > before[1])
                )
                for entry in np.flatnonzero(table.sources == hashes_of(numbers, np.r_[start], np.r_[end])):
                    own = table.features[entry] @ weights[: t.OWN_FEATURES] + weights[t.DISTORTION] * abs(
                        start - before[1]
                    )
                    own += weights[t.TURN + turn] * table.turns[entry, turn]
                    own += weights[t.TURN + t.TURNS + turn] * table.turns[last, t.TURNS + turn] if last else 0
                    for rest, score in derivations(left - set(range(start, end)), (start, end), entry):
                        yield [entry, *rest], own + score

    scores = []
    for entries, score in derivations(set(range(len(source))), (0, 0), None):
        places = np.concatenate([table.starts[entry] + np.arange(table.lengths[entry]) for entry in entries])
        for stream, tokens in enumerate(table.tokens):
            score += (
                weights[t.LANGUAGE + stream]
                * automaton.score(Text(tokens[places], np.r_[0, len(places)]), stream)[0]
            )
        scores.append(score)
    found = Decoder(system).decode([source], 10).features @ weights
    assert len(scores) > 40 and found.max() == pytest.approx(max(scores), abs=1e-2)
    assert len(found) == 10 and all(np.isclose(scores, score, atol=1e-2).any() for score in found)


def test_raw_rows_give_a_model_that_translates_both_ways_and_through_a_pivot(corpus, smt):
    rows = zst("pair", "--all", *(corpus / f"test.{code}" for code in ("en", "de", "fr"))).data
    translated = zst("translate", "-m", smt, "--pivot", "en", stdin=rows).data
    assert all(float(line["bleu"]) > 95 for line in zst("score-otr", stdin=translated).records)
    assert translated == zst("translate", "-m", smt, "--pivot", "en", "--mask", "-j", 1, stdin=rows).data
    assert "Pass --pivot en" in refusal("translate", "-m", smt, stdin=tsv(("fr", "de", FRENCH)))


def test_unknown_words_pass_through_and_long_sources_are_whole(smt):
    found = to_german(
        smt, lines(ENGLISH.replace("The farmer", "Kumar_17 <s>"), "", " ".join([ENGLISH] * 300))
    ).lines
    assert found == [GERMAN.replace("Der Bauer", "Kumar_17 <s>"), "", " ".join([GERMAN] * 300)]


def test_nbest_shows_the_two_models_scores(smt):
    rows = to_german(smt, ENGLISH, "--nbest", 4).rows
    assert rows[0][:2] == [GERMAN, "1"] and len({row[0] for row in rows}) == 4
    scores, channel, language = np.array([row[2:] for row in rows], float).T
    assert (np.diff(scores) <= 0).all() and (channel <= 0).all() and language.argmax() == 0


def test_the_word_model_needs_no_validation_rows(corpus, tmp_path):
    rows = zst("pair", corpus / "val.en", corpus / "val.de").data * 6
    assert "tuned on 30" in zst("train-smt", "--model", "word", "--one-way", "-o", tmp_path, stdin=rows).err
    assert to_german(tmp_path, "The farmer buys three keys.").lines == ["Der Bauer kauft drei Schlüssel."]
    assert "no direction de-en" in refusal("translate", "-m", tmp_path, "-s", "de", "-t", "en")


def test_more_text_for_the_language_model_changes_the_choice(tmp_path):
    rows = tsv(*[("the bank", "die Bank")] * 3, *[("the bank", "das Ufer")] * 2, ("wet", "nass"))
    (tmp_path / "text").write_text(lines(*["das Ufer nass"] * 30))
    for options, expected in (((), "die Bank"), (("--lm-text", f"DE={tmp_path / 'text'}"), "das Ufer")):
        zst("train-smt", "-s", "en", "-t", "de", "-o", tmp_path / "model", *options, stdin=rows)
        assert expected in to_german(tmp_path / "model", "the bank wet").out


@pytest.mark.parametrize("kind", ["phrase", "word"])
def test_one_row_gives_a_model_and_none_an_error(tmp_path, kind):
    assert "no row" in refusal("train-smt", "--model", kind, "-o", tmp_path / "model")
    zst("train-smt", "--model", kind, "-o", tmp_path / "model", stdin=tsv(("en", "de", "house", "Haus")))
    assert to_german(tmp_path / "model", "house").lines == ["Haus"]
