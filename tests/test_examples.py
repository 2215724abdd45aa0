import gzip
import shutil
import subprocess

import pytest
from shell import ROOT, zst


@pytest.mark.parametrize(
    ("goal", "cleaned"), [("all", "shards/*.clean.tsv.gz"), ("piped", "piped/clean.tsv.gz")]
)
def test_shards_are_cleaned_as_the_whole_corpus_is(corpus, tmp_path, goal, cleaned):
    if goal == "piped" and not shutil.which("parallel"):
        pytest.skip("GNU parallel is not installed")
    rows = (corpus / "noisy.tsv").read_bytes().splitlines()
    for number, start in enumerate(range(0, len(rows), 3000)):
        (tmp_path / f"{number}.tsv.gz").write_bytes(gzip.compress(b"\n".join(rows[start : start + 3000])))
    out = tmp_path / "out"
    settings = [f"SHARDS={tmp_path}", f"OUT={out}", "BLOCK=300K"]
    subprocess.run(["make", "-j2", "-C", ROOT / "examples/corpus", goal, *settings], check=True)
    whole = zst("denoise", "--report", tmp_path / "whole", corpus / "noisy.tsv")
    assert b"".join(gzip.decompress(file.read_bytes()) for file in sorted(out.glob(cleaned))) == whole.data
    assert next(out.rglob("report.tsv")).read_bytes() == (tmp_path / "whole").read_bytes()
