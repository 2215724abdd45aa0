import math

import numpy as np
import pytest
import sacrebleu
from shell import refusal, tsv, zst

from zst.model_folder import open_model
from zst.neural.weights import load_transformer
from zst.vocab.masks import Masks

ENGLISH = "The farmer buys a small boat in the garden."
GERMAN = "Der Bauer kauft ein kleines Boot im Garten."
NEARLY = "Der Bauer kauft ein kleines Boot am Bahnhof."
FRENCH = "Le fermier achète un petit bateau dans le jardin."
ROW = ("fr", "de", FRENCH, GERMAN)


def distributions(model, text):
    """[step, piece] for fr-de, from one plain pass; the text's pieces; and the German mask."""
    import torch

    masks = Masks(open_model(model), "frequency")
    source, target = masks.tokenizer.encode([FRENCH, text])
    with torch.no_grad():
        logits = load_transformer(open_model(model), "cpu", 1)(
            [torch.tensor([[masks.tokenizer.tags["de"], *source, 2]])], [torch.tensor([[1, *target]])]
        )
    return logits.softmax(1).numpy(), [*target, 2], masks["de"]


def test_beam_gives_the_figures_of_translate_and_score_otr(corpus, model, tmp_path):
    rows = b"".join((corpus / "test.tsv").read_bytes().splitlines(keepends=True)[:96])
    table = zst(
        "analyze", "beam", "-m", model, "--beams", "1,3", "--plot", tmp_path / "a.svg", stdin=rows
    ).records
    assert {(line["mask"], line["beam"]) for line in table} == {
        (m, b) for m in ("none", "frequency") for b in "13"
    }
    translated = zst("translate", "-m", model, "--beam", 3, "--keep-loops", stdin=rows).data
    report = zst("score-otr", "-m", model, stdin=translated).report
    for line in table:
        if (line["mask"], line["beam"]) == ("none", "3"):
            assert all(
                line[name] == report[line["src_lang"], line["tgt_lang"]][name]
                for name in ("n", "bleu", "otr")
            )
    assert "beam size" in (tmp_path / "a.svg").read_text()


def test_confidence_is_the_softmax_at_each_step_of_each_text(model, tmp_path):
    rows = tsv(ROW, ("fr", "en", FRENCH, ENGLISH))
    table = zst(
        "analyze", "confidence", "-m", model, "--steps", 99, "--plot", tmp_path / "a.png", stdin=rows
    ).records
    for name, text in (("reference", GERMAN), ("to-source", FRENCH), ("to-others", ENGLISH)):
        spread, pieces, allowed = distributions(model, text)
        plain = spread[np.arange(len(pieces)), pieces]
        for rule, expected in (
            ("none", plain),
            ("frequency", plain * np.isin(pieces, allowed) / spread[:, allowed].sum(1)),
        ):
            found = [
                line for line in table if (line["tgt_lang"], line["text"], line["mask"]) == ("de", name, rule)
            ]
            assert [float(line["probability"]) for line in found] == pytest.approx(expected, abs=2e-4)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_mass_is_the_probability_of_the_masks_pieces(model, tmp_path):
    line = zst("analyze", "mass", "-m", model, "--plot", tmp_path / "a.png", stdin=tsv(ROW)).report[
        "fr", "de"
    ]
    spread, _, allowed = distributions(model, GERMAN)
    share = 100 * spread[:, allowed].sum(1).mean()
    assert (float(line["on_target"]), float(line["off_target"])) == pytest.approx(
        (share, 100 - share), abs=0.01
    )


def test_split_scores_the_rows_by_the_baselines_verdict(tmp_path):
    rows = tsv((*ROW, GERMAN, GERMAN), (*ROW, NEARLY, ENGLISH), (*ROW, GERMAN, FRENCH))
    table = zst("analyze", "split", "--supervised", "en", "--plot", tmp_path / "a.png", stdin=rows).records
    lines = {
        (line["system"], line["baseline_was"]): line for line in table if line["src_lang"] == "zero-shot"
    }
    expected = sacrebleu.corpus_bleu([NEARLY, GERMAN], [[GERMAN, GERMAN]]).score
    assert [lines["column 5", "off-target"][name] for name in ("n", "share", "bleu")] == [
        "2",
        "66.67",
        f"{expected:.2f}",
    ]
    assert lines["column 6", "on-target"]["bleu"] == lines["column 6", "off-target"]["otr"] == "100.00"


def test_compare_gives_the_sign_tests_p_value(tmp_path):
    """Nine rows get better and three worse, so the exact p-value is a binomial tail."""
    pairs = [(ENGLISH, GERMAN)] * 9 + [(GERMAN, ENGLISH)] * 3 + [(GERMAN, GERMAN)] * 8
    for name, hypotheses in zip("ab", zip(*pairs, strict=True), strict=True):
        (tmp_path / name).write_text(tsv(*((*ROW, text) for text in hypotheses)))
    table = zst("analyze", "compare", tmp_path / "a", tmp_path / "b", "--plot", tmp_path / "a.png").records
    lines = {line["metric"]: line for line in table if line["src_lang"] == "fr"}
    assert [lines["otr"][name] for name in ("baseline", "score", "difference")] == [
        "45.00",
        "15.00",
        "-30.00",
    ]
    exact = 2 * sum(math.comb(12, k) for k in range(4)) / 2**12
    assert [float(lines[name]["p_value"]) for name in ("bleu", "otr")] == pytest.approx(
        [exact] * 2, abs=0.025
    )
    same = zst("analyze", "compare", tmp_path / "a", tmp_path / "a").records
    assert {line["p_value"] for line in same} == {"1.0000"}


def test_systems_must_share_their_rows(tmp_path):
    (tmp_path / "a").write_text(tsv((*ROW, GERMAN)))
    (tmp_path / "b").write_text(tsv(("fr", "de", "Autre chose.", GERMAN, GERMAN)))
    assert "same rows" in refusal("analyze", "compare", tmp_path / "a", tmp_path / "b")
    assert "two files" in refusal("analyze", "split", tmp_path / "a")


def test_score_otr_draws_a_heat_map(tmp_path):
    zst("score-otr", "--plot", tmp_path / "a.svg", stdin=tsv((*ROW, ENGLISH), (*ROW, GERMAN), (*ROW, GERMAN)))
    assert "33.3" in (tmp_path / "a.svg").read_text()
