from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shell import Result, refusal, tsv, zst

from zst.denoise.denoiser import Denoiser, Rules
from zst.lines import split_blocks
from zst.rows import Layout, parse_rows

ENGLISH = "The museum is closed on Mondays during the winter."
GERMAN = "Das Museum ist im Winter montags geschlossen."
FRENCH = "Le musée est fermé le lundi pendant l'hiver."
NOISY = {
    (ENGLISH, GERMAN): None,
    ("12:45", "12.45"): None,
    (ENGLISH, ENGLISH): "source-copy",
    (ENGLISH, "the museum is closed on mondays during winter !"): "source-copy",
    (ENGLISH, "We should have brought our umbrellas with us."): "source-misalign",
    (ENGLISH, FRENCH): "wrong-target",
    (FRENCH, GERMAN): "wrong-source",
    (ENGLISH, " "): "empty",
    ("", GERMAN): "empty",
}
ROWS = [("en", "de", *pair, "extra") for pair in NOISY]


def reasons(folder, rows, *options):
    """Each row's reason, or None."""
    numbered = [(*row, str(number)) for number, row in enumerate(rows)]
    zst("denoise", "--rejected", folder / "noise", *options, stdin=tsv(*numbered))
    found = dict(row[-2:] for row in Result((folder / "noise").read_bytes(), "").rows)
    return [found.get(str(number)) for number in range(len(rows))]


def test_each_kind_of_noise_gets_its_reason(tmp_path):
    assert reasons(tmp_path, ROWS) == list(NOISY.values())


@pytest.mark.parametrize(
    ("options", "kept"), [(["--keep", "source-copy"], "source-copy"), (["--side", "target"], "wrong-source")]
)
def test_a_reason_can_be_kept(tmp_path, options, kept):
    assert reasons(tmp_path, ROWS, *options) == [None if own == kept else own for own in NOISY.values()]


def test_text_that_was_decoded_wrongly_is_in_no_language(tmp_path):
    garbled = FRENCH.encode().decode("latin-1")
    rows = [("en", "fr", ENGLISH, garbled), ("fr", "en", garbled, ENGLISH)]
    rows.append(("en", "pt", "I want an apple", "«QUERO UMA MAÇÃ»"))
    assert reasons(tmp_path, rows) == ["wrong-target", "wrong-source", None]


def test_two_columns_stay_two_columns():
    assert zst("denoise", "-s", "en", "-t", "de", stdin=tsv(*NOISY)).out == tsv(*list(NOISY)[:2])


TEXT = st.sampled_from([ENGLISH, GERMAN, ""]) | st.text(
    st.characters(codec="utf-8", exclude_characters="\t\n")
)


@given(
    st.lists(st.tuples(st.just("en"), st.sampled_from(["de", "ja"]), TEXT, TEXT, st.just("x")), min_size=1)
)
def test_kept_and_rejected_rows_are_exactly_the_input(rows):
    denoiser = Denoiser(Rules(max_ratio=3, dedupe=True))
    (block,) = split_blocks([tsv(*rows).encode()], "rows")
    kept, rejected = (
        Result(bytes(part), "")
        for part in denoiser.split(*denoiser.settle([denoiser.check(parse_rows(block, Layout()))]))
    )
    assert Counter(map(tuple, kept.rows + [row[:-1] for row in rejected.rows])) == Counter(rows)
    remaining = iter(rows)
    assert all(tuple(row) in remaining for row in kept.rows)  # in order


def test_the_optional_filters_are_off_until_asked_for(tmp_path):
    (tmp_path / "test.en").write_text("WE ARE LEAVING TOMORROW!\n")
    pairs = [
        (ENGLISH, GERMAN),
        (ENGLISH, GERMAN),
        ("Yes, please", "Ja, bitte"),
        (ENGLISH + " " + ENGLISH, GERMAN + " " + GERMAN),
        (ENGLISH, "Montags nicht."),
        ("We are leaving tomorrow.", "Wir fahren morgen ab."),
    ]
    rows = [("en", "de", *pair) for pair in pairs] + [("en", "zh", ENGLISH, "博物馆冬季每周一闭馆。")]
    assert reasons(tmp_path, rows) == [None] * 7
    options = [
        "--dedupe",
        "--min-length",
        10,
        "--max-length",
        80,
        "--max-ratio",
        2,
        "--exclude",
        tmp_path / "test.en",
    ]
    assert reasons(tmp_path, rows, *options) == [
        None, "duplicate", "length", "length", "length-ratio", "test-overlap", None,
    ]  # fmt: skip


def test_duplicates_are_found_across_blocks():
    rows = [("en", "de", f"{ENGLISH} {n % 30000}", GERMAN) for n in range(70000)]
    assert zst("denoise", "--dedupe", "-j", 2, stdin=tsv(*rows)).out == tsv(*rows[:30000])


def test_reports_give_the_papers_rates_and_add_up(tmp_path):
    for name, rows in (("a", ROWS[:4]), ("b", ROWS[4:]), ("whole", ROWS)):
        zst("denoise", "--report", tmp_path / name, stdin=tsv(*rows))
    summed = zst("denoise", "--sum-reports", tmp_path / "a", tmp_path / "b")
    assert summed.data == (tmp_path / "whole").read_bytes()
    line = summed.report["en", "de"]
    assert (line["n"], line["kept"], line["source_copy"]) == ("9", "2", "2")
    assert (line["off_target_pct"], line["source_copy_pct"]) == (f"{400 / 9:.2f}", f"{200 / 9:.2f}")


def test_an_unknown_language_is_an_error_unless_kept(tmp_path):
    rows = [
        ("en", "tlh", ENGLISH, "nuqneH qaleghneS"),
        ("en", "tlh", ENGLISH, ENGLISH),
        ("en", "tlh", FRENCH, "Qapla'"),
    ]
    assert ":1: the default detector does not know the language tlh" in refusal("denoise", stdin=tsv(*rows))
    assert reasons(tmp_path, rows, "--keep", "unknown-language") == [None, "source-copy", "wrong-source"]


def test_swapped_columns_bring_a_warning():
    assert "swapped" in zst("denoise", stdin=tsv(("de", "en", ENGLISH, GERMAN))).err
    assert "swapped" not in zst("denoise", stdin=tsv(("en", "de", ENGLISH, GERMAN))).err
