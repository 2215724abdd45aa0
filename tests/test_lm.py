import gzip
import itertools
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shell import lines, refusal, zst

from zst.errors import ZstError
from zst.lines import Block
from zst.smt.lm.lines import LineScorer, build_arpa

SENTENCES = st.lists(
    st.lists(st.sampled_from(["a", "b", "c", "ü", "<unk>"]), max_size=7), min_size=1, max_size=25
)


def built(texts, order=3, smoothing="kneser-ney"):
    return b"".join(build_arpa([Block(lines(*texts).encode(), "text", 1)], order, smoothing)).decode()


def parsed(arpa):
    entries = (line.split("\t") for line in arpa.split("\n") if "\t" in line)
    return {
        tuple(words.split(" ")): (float(log), float(rest[0]) if rest else 0) for log, words, *rest in entries
    }


def log_probability(model, gram):
    """The back-off rule, as the format defines it."""
    if gram in model:
        return model[gram][0]
    return model.get(gram[:-1], (0, 0))[1] + log_probability(model, gram[1:])


@given(SENTENCES, st.integers(1, 4), st.sampled_from(["kneser-ney", "interpolated"]))
def test_every_distribution_sums_to_one(sentences, order, smoothing):
    model = parsed(built(["a", *map(" ".join, sentences)], order, smoothing))
    words = [gram[0] for gram in model if len(gram) == 1]
    for history in [(), *(gram for gram in model if len(gram) < order), ("</s>", "a")[: order - 1]]:
        assert sum(10 ** log_probability(model, (*history, word)) for word in words) == pytest.approx(
            1, abs=1e-5
        )


@given(SENTENCES, SENTENCES, st.integers(1, 4), st.booleans())
def test_scores_follow_the_back_off_rule(tmp_path_factory, training, test, order, pruned):
    arpa = built(["a", *map(" ".join, training)], order)
    if pruned and order == 3:  # without the bigrams that no trigram starts with, as SRILM may leave it
        prefixes = {gram[:2] for gram in parsed(arpa) if len(gram) == 3}
        gone = [gram for gram in parsed(arpa) if len(gram) == 2 and gram not in prefixes]
        kept = (line for line in arpa.split("\n") if tuple([*line.split("\t"), ""][1].split(" ")) not in gone)
        arpa = "\n".join(f"ngram 2={len(prefixes)}" if line.startswith("ngram 2") else line for line in kept)
    (path := tmp_path_factory.getbasetemp() / "model.arpa").write_text(arpa)
    model, scores = parsed(arpa), LineScorer(path).score(lines(*map(" ".join, test)).encode())[0]
    for words, score in zip(test, scores, strict=True):
        marked = ["<s>", *(word if (word,) in model else "<unk>" for word in words), "</s>"]
        grams = (tuple(marked[max(end - order, 0) : end]) for end in range(2, len(marked) + 1))
        assert score == pytest.approx(sum(log_probability(model, gram) for gram in grams), abs=1e-4)


def test_the_fixed_interpolation_has_the_talks_weights():
    texts = ["a b c", "a b d", "x b c", "c"]
    words = [word for text in texts for word in [*text.split(), "</s>"]]
    expected = (
        0.95 * 1 / 2 + 0.04 * 2 / 3 + 0.008 * Counter(words)["c"] / len(words) + 0.002 / (len(set(words)) + 1)
    )
    assert parsed(built(texts, 3, "interpolated"))["a", "b", "c"][0] == pytest.approx(
        math.log10(expected), abs=1e-6
    )


def test_the_commands_keep_lines_and_count_tokens(tmp_path):
    arpa = zst("build-lm", stdin="\ufeffa b <s>\r\n\r\na\tb c").data
    (tmp_path / "lm.gz").write_bytes(gzip.compress(arpa.replace(b"\n", b"\r\n")))
    result = zst("score-lm", "--lm", tmp_path / "lm.gz", stdin=lines("a  b <s>", "", "a z </s>"))
    assert [[row[0], *row[2:]] for row in result.rows] == [
        ["a  b <s>", "4", "0"],
        ["", "1", "0"],
        ["a z </s>", "4", "2"],
    ]
    assert f"perplexity {10 ** -(sum(map(float, result.column(1))) / 9):.2f}"[:-1] in result.err
    assert "no words" in refusal("build-lm", stdin="\n")


@given(st.data())
def test_a_damaged_file_gives_a_message_or_a_model(tmp_path_factory, data):
    arpa = built(["a b c", "a b d", "x b c"])
    start = data.draw(st.integers(0, len(arpa)))
    patch, cut = data.draw(st.text("\\\n\t -.0129aben", max_size=4)), data.draw(st.integers(0, 30))
    (path := tmp_path_factory.getbasetemp() / "model.arpa").write_text(
        arpa[:start] + patch + arpa[start + cut :]
    )
    try:
        assert not math.isnan(LineScorer(path).score(b"a b q\n")[0][0])
    except ZstError as error:
        assert str(path) in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("order", "smoothing"), list(itertools.product([2, 5], ["kneser-ney", "interpolated"]))
)
def test_kenlm_loads_the_file_and_scores_alike(corpus, tmp_path, order, smoothing):
    kenlm = pytest.importorskip("kenlm")
    (tmp_path / "lm").write_bytes(
        zst("build-lm", "--order", order, "--smoothing", smoothing, corpus / "val.de").data
    )
    theirs = kenlm.Model(str(tmp_path / "lm"))
    for text, score, *_ in zst(
        "score-lm", "--lm", tmp_path / "lm", corpus / "test.de", corpus / "test.fr"
    ).rows:
        assert float(score) == pytest.approx(theirs.score(text), abs=1e-4)


def test_the_perplexity_is_that_of_lmplz(data, tmp_path):
    (tmp_path / "lm").write_bytes(zst("build-lm", data / "multi30k/train.en").data)
    assert (
        "54.898 over 13181 tokens, 273"
        in zst("score-lm", "--lm", tmp_path / "lm", data / "multi30k/val.en").err
    )
