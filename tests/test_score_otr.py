import json

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from shell import lines, refusal, tsv, zst

from zst.scoring.quality import quality_for

FRENCH = "Le musée est fermé le lundi pendant l'hiver."
GERMAN = "Das Museum ist im Winter montags geschlossen."
ENGLISH = "The museum is closed on Mondays during the winter."
ROWS = [("fr", "de", FRENCH, GERMAN, text) for text in (GERMAN, FRENCH, ENGLISH, "", "...")] + [
    ("fr", "de", "12:45", "12:45", "12.45")
]
HEADER = (
    "src_lang tgt_lang n otr to_source to_others empty copy mixed undecided otr_low otr_high ref_otr "
    "otr_langid bleu chrf"
)


def verdicts(*cases):
    rows = [("en", target, "a source", "", text) for target, text in cases]
    return zst("score-otr", "--rows", stdin=tsv(*rows)).column(-1)


def test_rows_get_their_language_and_verdict():
    assert [row[5:] for row in zst("score-otr", "--rows", stdin=tsv(*ROWS)).rows] == [
        ["de", "on-target"],
        ["fr", "to-source"],
        ["en", "to-others"],
        ["und", "empty"],
        ["und", "empty"],
        ["und", "undecided"],
    ]


def test_the_report_counts_the_verdicts():
    result = zst("score-otr", stdin=tsv(*ROWS))
    assert result.rows[0] == HEADER.split() and "tok:13a" in result.err and "py3langid-0.4.0" in result.err
    # Wilson's interval for 4 of 6 is 30.00 to 90.32.
    # langid calls all but the first row, and 12:45, not German.
    assert " ".join(result.rows[1][:14]) == (
        "fr de 6 66.67 16.67 16.67 33.33 16.67 0.00 16.67 30.00 90.32 0.00 83.33"
    )


def test_groups_are_means_over_directions():
    rows = [
        ("fr", "de", FRENCH, "", ENGLISH),
        *[("en", "de", ENGLISH, "", GERMAN)] * 3,
        ("de", "fr", GERMAN, "", FRENCH),
    ]
    report = zst("score-otr", "--supervised", "en", stdin=tsv(*rows)).report
    assert [(*key, line["otr"]) for key, line in report.items()][3:] == [
        ("*", "de", "50.00"),
        ("supervised", "*", "0.00"),
        ("zero-shot", "*", "50.00"),
        ("all", "*", "33.33"),
    ]
    assert report["all", "*"]["bleu"] == report["all", "*"]["ref_otr"] == ""


def test_plain_text_is_scored_line_by_line_with_tabs_and_blanks():
    text = lines(GERMAN.replace(" ", "\t"), "", ENGLISH)
    assert zst("score-otr", "-t", "de", "--rows", stdin=text).column(-1) == [
        "on-target",
        "empty",
        "to-others",
    ]
    line = zst("score-otr", "-t", "de", stdin=text).records[0]
    assert (line["n"], line["otr"], line["to_source"], line["copy"]) == ("3", "66.67", "", "")


def test_four_columns_suggest_translate_or_a_corpus_check():
    message = refusal("score-otr", stdin=tsv(ROWS[0][:4]))
    assert "translate" in message and "-f 4" in message
    line = zst("score-otr", "-f", 4, stdin=tsv(ROWS[0][:4])).records[0]
    assert (line["otr"], line["bleu"]) == ("0.00", "")


def test_max_otr_exits_3_after_the_report():
    assert zst("score-otr", "--max-otr", 66, stdin=tsv(*ROWS), status=3).records[0]["otr"] == "66.67"
    zst("score-otr", "--max-otr", 67, stdin=tsv(*ROWS))


@pytest.mark.parametrize("option", ["--src", "--ref"])
@pytest.mark.parametrize("count", [2, 4])
def test_files_of_unequal_length_give_both_counts(tmp_path, option, count):
    (tmp_path / "other").write_text("a\n" * count)
    message = refusal("score-otr", "-t", "de", option, "other", stdin="b\n" * 3, cwd=tmp_path)
    assert "has 3 lines" in message and f"other has {count}" in message


def test_an_unknown_target_is_an_error():
    assert "does not know the language tlh" in refusal("score-otr", "-t", "tlh", stdin="nuqneH\n")


def test_hard_text_in_the_right_language_is_on_target():
    assert set(verdicts(
        ("de", "Er sah The Lord of the Rings mit Harrison Ford im New York Film Center."),
        ("ja", "東京国際空港第二旅客"),
        ("zh_TW", "博物館冬季每週一閉館。"),
        ("zho_Hans", "博物馆冬季每周一闭馆。"),
        ("pt-BR", "O museu fecha às segundas-feiras no inverno."),
        ("nb", "Museet er stengt på mandager om vinteren."),
        ("iw", "המוזיאון סגור בימי שני בחורף."),
    )) == {"on-target"}  # fmt: skip


def test_a_close_relative_is_off_target():
    assert set(verdicts(
        ("sk", "Muzeum je v zimě každé pondělí zavřené, protože tam nikdo nechodí."),
        ("sv", "Museet er lukket om mandagen i vinterhalvåret, fordi der ikke kommer nogen."),
        ("uk", "Зимой музей закрыт по понедельникам, потому что туда никто не ходит."),
        ("pt", "El museo cierra los lunes durante el invierno porque no viene nadie."),
        ("ja", "这个博物馆冬季每周一闭馆。"),
    )) == {"to-others"}  # fmt: skip


def test_a_change_of_language_midway_is_mixed_with_its_spans():
    tail = "because nobody would want to visit it when the weather is cold."
    text = lines(GERMAN, f"Das Museum ist im Winter für alle geschlossen, {tail}")
    found = json.loads(zst("score-otr", "-t", "de", "--json", stdin=text).out)
    assert found["report"][0]["mixed"] == 50 and found["report"][0]["bleu"] is None
    (mixed,) = found["mixed"]
    assert mixed["line"] == 2 and [span["lang"] for span in mixed["spans"]] == ["de", "en"]
    assert mixed["spans"][1]["text"] == tail


PARTS = [
    "a",
    "bb",
    "c",
    " ",
    " ",
    ".",
    ",",
    "3",
    "-",
    "&amp;",
    "<skipped>",
    "猫",
    "の",
    "。",
    "\xa0",
    "\t",
    "'",
]
SENTENCE = st.lists(st.sampled_from(PARTS), max_size=25).map("".join)


@pytest.mark.parametrize(("language", "tokenizer"), [("de", "13a"), ("zh-TW", "zh"), ("ja", "char")])
@given(st.lists(st.tuples(SENTENCE, SENTENCE, SENTENCE), min_size=1, max_size=6), st.integers(1, 2))
def test_bleu_and_chrf_are_sacrebleus(language, tokenizer, rows, count):
    hypotheses, *references = list(zip(*rows, strict=True))[: count + 1]
    quality = quality_for(language)
    assert quality.scores(quality.statistics(hypotheses, references).sum(0)) == pytest.approx(
        (
            sacrebleu.corpus_bleu(hypotheses, references, tokenize=tokenizer).score,
            sacrebleu.corpus_chrf(hypotheses, references).score,
        )
    )


@pytest.mark.parametrize(("code", "tokenizer"), [("zh_CN", "zh"), ("zho_Hant", "zh"), ("jpn_Jpan", "char")])
def test_cjk_targets_get_their_tokenizer_however_spelt(code, tokenizer):
    assert f"tok:{tokenizer}" in zst("score-otr", stdin=tsv(("en", code, "a", "博物館", "博物館"))).err
