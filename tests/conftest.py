import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from shell import ROOT, zst

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The demo's synthetic files, with rows.tsv (denoised), valid.tsv, test.tsv and vocab.tsv."""
    folder = tmp_path_factory.mktemp("corpus")
    subprocess.run([sys.executable, ROOT / "examples/demo/corpus.py", folder], check=True)

    def files(name):
        return [folder / f"{name}.{language}" for language in ("en", "de", "fr", "es")]

    (folder / "noisy.tsv").write_bytes(zst("pair", *files("train")).data)
    (folder / "rows.tsv").write_bytes(zst("denoise", folder / "noisy.tsv").data)
    (folder / "valid.tsv").write_bytes(zst("pair", *files("val")).data)
    (folder / "test.tsv").write_bytes(zst("pair", "--all", *files("test")).data)
    (folder / "vocab.tsv").write_bytes(zst("build-vocab", "--size", 600, folder / "rows.tsv").data)
    return folder


@pytest.fixture(scope="session")
def model(corpus):
    """A tiny model that has learnt the synthetic corpus."""
    given = ("--vocab", corpus / "vocab.tsv", "--valid", corpus / "test.tsv", corpus / "rows.tsv")
    zst("train", "--preset", "tiny", "--train-tokens", 300000, "-j", 1, "-o", corpus / "model", *given)
    return corpus / "model"


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora that docs/results.md describes."""
    if "DATA" not in os.environ:
        pytest.skip("DATA does not name a folder of public corpora")
    return Path(os.environ["DATA"])
