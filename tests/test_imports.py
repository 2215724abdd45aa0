"""A command loads only the libraries that it needs."""

import pytest
from shell import tsv, zst

ROW = tsv(("en", "de", "Good morning to you", "Guten Morgen zusammen", "Guten Morgen allerseits"))


def imported(*arguments):
    zst(*arguments, stdin=ROW)  # the first run may compile
    err = zst(*arguments, stdin=ROW, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    return {line.split("|")[2].strip() for line in err.splitlines() if line.startswith("import time:")}


@pytest.mark.parametrize("command", ["detect", "denoise", "score-otr"])
def test_the_filters_import_neither_torch_nor_numba(command):
    modules = imported(command)
    assert "numpy" in modules and not modules & {"torch", "numba"}


def test_translate_imports_no_torch(model):
    modules = imported("translate", "-m", model, "--mask")
    assert "ctranslate2" in modules and not modules & {"torch", "transformers"}


def test_help_imports_no_numpy():
    modules = imported("--help")
    assert "click" in modules and "numpy" not in modules
