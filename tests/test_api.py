import pytest
from shell import lines, tsv, zst

from zst import api
from zst.errors import ZstError

ENGLISH = "The farmer buys a small boat in the garden."
GERMAN = "Der Bauer kauft ein kleines Boot im Garten."


def test_detect_gives_the_commands_answers():
    texts = [ENGLISH, "", GERMAN, "12:45"]
    expected = [row[1:] for row in zst("detect", stdin=lines(*texts)).rows]
    assert [[code, f"{confidence:.3f}"] for code, confidence in api.detect(texts)] == expected


def test_score_otr_gives_the_reports_line():
    hypotheses = [ENGLISH, GERMAN.replace(" ", "\n", 1), ""]
    rows = tsv(*(("en", "de", ENGLISH, GERMAN, text.replace("\n", " ")) for text in hypotheses))
    found = api.score_otr(hypotheses, "EN", "deu", [ENGLISH] * 3, [GERMAN] * 3)
    assert [f"{v:.2f}" if isinstance(v, float) else str(v) for v in found.values()] == zst(
        "score-otr", stdin=rows
    ).rows[1]
    assert api.score_otr([GERMAN], "en", "de")["bleu"] is None


def test_denoise_gives_a_reason_for_each_pair():
    found = api.denoise([ENGLISH] * 4, [GERMAN, ENGLISH, "", GERMAN], "en", "de", dedupe=True)
    assert found == [None, "source-copy", "empty", "duplicate"]


def test_align_and_translate(model):
    assert api.align(["das haus", "das buch", ""], ["the house", "the book", "a"]) == [
        [(0, 0), (1, 1)]
    ] * 2 + [[]]
    assert api.Model(model, mask=True, beam=2).translate([ENGLISH, ""], "eng", "de-DE") == [GERMAN, ""]


def test_bad_arguments_raise_one_kind_of_error():
    for call in (
        lambda: api.detect(ENGLISH),
        lambda: api.denoise(["a"], [], "en", "de"),
        lambda: api.score_otr([], "en", "de"),
    ):
        with pytest.raises(ZstError):
            call()
