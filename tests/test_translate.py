import json
import shutil
import subprocess

import pytest
from shell import ZST, lines, refusal, tsv, zst

from zst.languages import Direction
from zst.model_folder import open_model
from zst.neural.hypotheses import Hypothesis
from zst.translate.decoding import Decoding
from zst.translate.translator import Translator

ENGLISH = "The farmer buys a small boat in the garden."
GERMAN = "Der Bauer kauft ein kleines Boot im Garten."
FRENCH = "Le fermier achète un petit bateau dans le jardin."


def to_german(model, text, *options, **settings):
    return zst("translate", "-m", model, "-s", "en", "-t", "de", *options, stdin=text, **settings)


def test_the_pipeline_translates_unseen_directions_into_their_language(corpus, model):
    translated = zst("translate", "-m", model, "--mask", corpus / "test.tsv")
    assert [row[:4] for row in translated.rows] == [
        line.split("\t") for line in (corpus / "test.tsv").read_text().splitlines()
    ]
    report = zst("score-otr", "-m", model, stdin=translated.data).report
    assert float(report["supervised", "*"]["bleu"]) > 90
    assert float(report["zero-shot", "*"]["bleu"]) > 80
    assert float(report["zero-shot", "*"]["otr"]) < 2


def test_the_translation_is_inserted_as_column_five(model):
    given = tsv(("en", "de", ENGLISH), (" EN", "fra_Latn", ENGLISH, "ref", "old", '"extra'))
    assert zst("translate", "-m", model, stdin=given).rows == [
        ["en", "de", ENGLISH, "", GERMAN],
        [" EN", "fra_Latn", ENGLISH, "ref", FRENCH, "old", '"extra'],
    ]


def test_plain_text_keeps_its_blank_lines(model):
    assert to_german(model, lines(ENGLISH, "", "  ", ENGLISH.replace(" ", "\t", 1))).lines == [
        GERMAN,
        "",
        "",
        GERMAN,
    ]


@pytest.mark.parametrize("backend", ["ctranslate2", "torch"])
@pytest.mark.parametrize("rule", ["frequency", "seen"])
def test_no_piece_leaves_its_mask_in_batches_of_mixed_targets(model, monkeypatch, backend, rule):
    translator = Translator(open_model(model), Decoding(rule, beam=4, nbest=4, backend=backend))
    monkeypatch.setattr(translator.engine.tokenizer, "decode", lambda ids: " ".join(map(str, ids)))
    directions = [Direction("fr", target) for target in ("de", "es", "en", "fr")] * 3
    # Sources in the wrong language tempt the model to copy.
    texts = [text for text in (GERMAN, ENGLISH, "jardin Garten garden") for _ in range(4)]
    for _ in range(2):
        for direction, found in zip(directions, translator.translate(directions, texts), strict=True):
            used = {int(piece) for translation in found for piece in translation.text.split()}
            assert used and used <= set(translator.engine.masks[direction.tgt].tolist())
    assert set(translator.engine.masks["de"]) - set(translator.engine.masks["es"])


def test_the_back_ends_agree_in_float32(corpus, model):
    rows = b"".join((corpus / "test.tsv").read_bytes().splitlines(keepends=True)[:120])
    ours, theirs = (
        zst("translate", "-m", model, "--mask", "--compute-type", "float32", "--backend", name, stdin=rows)
        for name in ("torch", "ctranslate2")
    )
    assert ours.lines == theirs.lines


def test_nbest_gives_ranked_rows_with_falling_scores(model):
    rows = zst("translate", "-m", model, "--nbest", 3, stdin=tsv(("en", "de", ENGLISH))).rows
    assert [row[5] for row in rows] == ["1", "2", "3"] and rows[0][4] == GERMAN
    scores = [float(row[6]) for row in rows]
    assert scores == sorted(scores, reverse=True) and len({row[4] for row in rows}) > 1


def test_pivoting_is_two_passes(model):
    given = tsv(("fr", "de", FRENCH), ("en", "de", ENGLISH))
    assert zst("translate", "-m", model, "--pivot", "en", stdin=given).column(4) == [GERMAN, GERMAN]


def test_a_long_source_is_translated_whole(model):
    assert to_german(model, " ".join([ENGLISH] * 400)).lines == [" ".join([GERMAN] * 400)]


def test_a_tags_spelling_is_text_and_unknown_characters_are_counted(model):
    result = to_german(model, lines("<2fr> " + ENGLISH, ENGLISH + " 猫"))
    assert all("Bauer" in line and "unk" not in line and "⁇" not in line for line in result.lines)
    assert "does not know 4 source characters" in result.err


def test_an_unknown_language_lists_the_known_ones(model):
    message = refusal("translate", "-m", model, stdin=tsv(("en", "de", "a"), ("en", "ja", "a")))
    assert ":2:" in message and "de, en, es, fr" in message


def test_counts_from_plain_text_mask_that_language_and_no_other(corpus, model, tmp_path):
    (tmp_path / "de.tsv").write_bytes(zst("build-vocab", "-m", model, "-t", "de", corpus / "val.de").data)
    assert to_german(model, ENGLISH, "--vocab", tmp_path / "de.tsv").lines == [GERMAN]
    given = tsv(("en", "fr", ENGLISH))
    assert "no counts for fr" in refusal(
        "translate", "-m", model, "--vocab", tmp_path / "de.tsv", stdin=given
    )


def test_another_models_vocabulary_is_refused(corpus, model, tmp_path):
    (tmp_path / "other.tsv").write_bytes(zst("build-vocab", "--size", 200, corpus / "valid.tsv").data)
    assert "another model" in to_german(model, ENGLISH, "--vocab", tmp_path / "other.tsv", status=1).err


def test_a_moved_folder_without_its_export_makes_it_on_first_use(model, tmp_path):
    moved = shutil.copytree(model, tmp_path / "moved", ignore=shutil.ignore_patterns("ctranslate2"))
    manifest = json.loads((moved / "model.json").read_text())
    assert str(model.parent) not in json.dumps(manifest)
    manifest["files"] = {name: size for name, size in manifest["files"].items() if "/" not in name}
    (moved / "model.json").write_text(json.dumps(manifest))
    assert to_german(moved, ENGLISH).lines == [GERMAN] and (moved / "ctranslate2/model.bin").exists()


@pytest.mark.parametrize(
    ("name", "damage", "word"),
    [
        ("model.json", lambda data: data[:50], "truncated"),
        ("weights.safetensors", lambda data: data[:-9], "truncated"),
        ("model.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 99'), "newer"),
    ],
)
def test_a_damaged_or_newer_folder_says_which(model, tmp_path, name, damage, word):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    assert word in to_german(copy, ENGLISH, status=1).err


def test_a_typed_line_is_answered_before_the_next(model):
    command = [*ZST, "translate", "-m", model, "-s", "en", "-t", "de"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for _ in range(2):
            print(ENGLISH, file=process.stdin, flush=True)
            assert process.stdout.readline() == GERMAN + "\n"


def test_a_translation_that_loops_is_made_again_without_repeats(model, monkeypatch):
    found = []
    for keep in (True, False):
        translator = Translator(open_model(model), Decoding(keep_loops=keep))
        backend = translator.engine._backend
        real = backend.search

        def search(request, real=real):
            return real(request) if request.strategy.no_repeat else [[Hypothesis([50, 51] * 30, -0.1)]]

        monkeypatch.setattr(backend, "search", search)
        found.append(translator.translate([Direction("en", "de")], [ENGLISH])[0][0].text)
    assert found[0] != found[1] == GERMAN


def test_translators_make_room_for_one_another(model, monkeypatch):
    monkeypatch.setattr("zst.translate.ctranslate._MOST_RESIDENT", 1)
    translator = Translator(open_model(model), Decoding("frequency"))
    for target, expected in (("de", GERMAN), ("fr", FRENCH), ("de", GERMAN)):
        assert translator.translate([Direction("en", target)], [ENGLISH])[0][0].text == expected
    assert len(translator.engine._backend._translators) == 1
