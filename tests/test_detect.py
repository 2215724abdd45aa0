import unicodedata
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from shell import lines, refusal, zst

from zst.detect import markup
from zst.detect.detector import load_detector
from zst.detect.identify import Identifier
from zst.lines import Spans, read_lines

WORDS = ["the ", "und ", "что ", "été ", "是的", "です", "ไทย", "ção ", " "]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(st.characters(codec="utf-8"), max_size=5)).map("".join)


def detected(*texts):
    return zst("detect", stdin=lines(*texts)).column(-2)


def scores(name, texts):
    detector = load_detector(name)
    values = np.concatenate([found.values for _, found in detector.scores(Spans.of(texts))])
    return values[:, : len(detector.labels)]


@cache
def langid_library():
    from langid.langid import LanguageIdentifier, model

    return LanguageIdentifier.from_modelstring(model)


@cache
def py3langid_library():
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    return load_model(MODEL_DIR / MODEL_FILE)


@given(st.lists(TEXTS, min_size=1, max_size=20))
@example(["und " * 9000, "", "\0"])
def test_the_langid_detector_has_the_librarys_scores(texts):
    library = langid_library()
    theirs = np.array([library.nb_classprobs(library.instance2fv(text)) for text in texts])
    theirs -= theirs.max(1, keepdims=True)
    np.testing.assert_allclose(scores("langid", texts), theirs, rtol=1e-4, atol=1e-2)


@given(st.lists(TEXTS, min_size=1, max_size=20))
def test_the_default_detector_has_py3langids_scores_on_folded_text(texts):
    weights, prior, _, moves, rows, features = py3langid_library()
    for text in texts:
        # What folding and the markup rules would change is left out.
        kept = [
            c
            for c in text
            if c.isalpha() and not c.isupper() and unicodedata.normalize("NFKC", c).lower() == c
        ]
        text = unicodedata.normalize(
            "NFC", " ".join("".join(kept[n : n + 5]) for n in range(0, len(kept), 5))
        )
        counts, state = {}, 0
        for byte in f" {text} ".encode():
            state = np.asarray(moves).reshape(-1, 256)[rows[state], byte]
            if features[state] >= 0:
                counts[features[state]] = counts.get(features[state], 0) + 1
        theirs = np.log1p(np.minimum(list(counts.values()), 63)) @ weights[list(counts)].astype(float) + prior
        ours = scores("default", [text])[0] - scores("default", [""])[0]
        gaps = ours - (theirs - prior)
        # Costs are rounded to a byte.
        assert np.ptp(gaps) <= 0.1 + 0.12 * len(counts) + 0.02 * np.ptp(theirs)


def test_langid_labels_are_the_librarys_on_public_text(data):
    files = [*data.glob("ntrex/*.txt"), *data.glob("opus100/*")]
    texts = [line.decode() for file in files if file.is_file() for line in read_lines(file)]
    texts = [text for text in texts if any(map(str.isalpha, text))][::20]
    identifier = Identifier(load_detector("langid"))
    ours = [identifier.labels[n] for n in identifier.identify(Spans.of(texts))[0][:, 0]]
    assert ours == [langid_library().classify(text)[0] for text in texts]


def test_each_line_gets_a_language_and_a_confidence():
    text = lines("Die Kinder spielen draußen.", "", "Nous partirons\tdemain matin.")
    first, blank, last = zst("detect", stdin=text).rows
    assert first[:2] == ["Die Kinder spielen draußen.", "de"] and 0.9 < float(first[2]) <= 1
    assert blank == ["", "und", "0.000"] and last[:3] == ["Nous partirons", "demain matin.", "fr"]


def test_capitals_width_and_decomposed_accents_are_the_ordinary_spelling():
    assert detected("ACHTUNG, DIESE TÜR MUSS GESCHLOSSEN BLEIBEN") == ["de"]
    plain = "Où est passé le café"
    wide = "".join(chr(ord(c) + 0xFEE0) if c.isascii() and c.isalpha() else c for c in plain)
    rows = zst("detect", stdin=lines(plain, wide, unicodedata.normalize("NFD", plain))).rows
    assert rows[0][1:] == rows[1][1:] == rows[2][1:] and rows[0][1] == "fr"


def test_text_without_letters_is_undetermined():
    assert detected("12:45", "...", "🙂", "https://example.org/the/other/page") == ["und"] * 4


def test_markup_round_a_sentence_is_ignored():
    assert (
        detected(
            "Siehe auch https://www.example.org/about/the-history-of-the-english-speaking-world",
            '<span class="warning message" title="this is the thing">Datei nicht gefunden</span>',
            "Mehr unter www.the-weather-where-you-are.com",
            "%s konnte {file_name} nicht öffnen: %(error_message)s",
        )
        == ["de"] * 4
    )


def test_field_langs_and_top():
    text = "Good morning to you all\tGuten Morgen ihr Lieben\n"
    (row,) = zst("detect", "-f", 2, "--langs", "NLD,fr,de", "--top", 5, stdin=text).rows
    assert row[2::2] == ["de", "nl", "fr"] and sum(map(float, row[3::2])) == pytest.approx(1, abs=0.002)
    assert zst("detect", "-f", 2, "--langs", "nl,fr", stdin=text).column(2) == ["nl"]
    assert ":1: 2 columns" in refusal("detect", "-f", 3, stdin=text)
    assert "does not know the language tlh" in refusal("detect", "--langs", "de,tlh", stdin=text)


def test_threads_change_no_output(corpus):
    text = (corpus / "noisy.tsv").read_bytes() * 6
    for command in ("detect", "denoise"):
        assert zst(command, "-j", 1, stdin=text).data == zst(command, "-j", 3, stdin=text).data


@given(st.lists(st.sampled_from([*" a.@<>%s&;{}$\\n/:-", "www.", "http://", "b.c", '<a b="c d">'])))
def test_looking_for_markup_at_its_signs_finds_all_of_it(parts):
    text = "".join(parts).encode()
    assert markup.blanked(text) == markup._MARKUP.sub(lambda match: b" " * len(match[0]), text)
