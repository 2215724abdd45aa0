import pytest
from shell import zst


def test_published_bleu_and_chrf_come_out_to_two_decimals(data):
    folder, reports = data / "wmt22", {}
    published = [line.split("\t") for line in (folder / "scores.tsv").read_text().splitlines()[1:]]
    for pair, system, metric, score in published:
        name, which = metric.split("-")
        target = pair.split("-")[1]
        references = sorted(folder.glob(f"{pair}.ref.{'*' if which == 'all' else which}.{target}"))
        if (key := (system, *references)) not in reports:
            options = [word for reference in references for word in ("--ref", reference)]
            reports[key] = zst("score-otr", "-t", target, *options, folder / f"{pair}.hyp.{system}.{target}")
        assert float(reports[key].records[0][name]) == pytest.approx(float(score), abs=0.005), (pair, system)
    assert published
