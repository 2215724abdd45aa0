"""A command that is killed while it writes leaves nothing half-made, and runs again."""

import signal
import subprocess
import sys

import pytest
from shell import ZST, zst

# SIGKILL at the n-th rename, which is where a file or a model comes into being.
KILLER = """
import os, signal, sys
from zst.cli import main
left = int(sys.argv.pop(1))
def hook(event, arguments):
    global left
    if event == "os.rename" and not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
main()
"""


def killed(at, *arguments, **options):
    done = subprocess.run(
        [sys.executable, "-B", "-c", KILLER, *map(str, (at, *arguments))], capture_output=True, **options
    )
    assert done.returncode == -signal.SIGKILL, done.stderr


@pytest.mark.parametrize("at", [1, 2, 3])
def test_train_smt_leaves_the_old_model_or_the_new(tmp_path, at):
    command = ["train-smt", "-s", "en", "-t", "de", "--one-way", "-o", tmp_path]
    translate = ["translate", "-m", tmp_path, "-s", "en", "-t", "de"]
    zst(*command, stdin="house\tHaus")
    killed(at, *command, input=b"house\tHeim")
    assert zst(*translate, stdin="house").lines == ["Heim" if at == 3 else "Haus"]
    zst(*command, stdin="house\tHeim")
    assert zst(*translate, stdin="house").lines == ["Heim"]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["en.de.safetensors", "model.json"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["denoise", "--rejected", "out.tsv"], "out.tsv"),
        (["align", "--tables", "."], "lexicon.tsv"),
        (["score-otr", "-f", 4, "--plot", "out.svg"], "out.svg"),
    ],
)
def test_a_file_by_option_stays_as_it_was(corpus, tmp_path, command, name):
    zst(*command, corpus / "valid.tsv", cwd=tmp_path)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_text("old")
    killed(1, *command, corpus / "valid.tsv", cwd=tmp_path)
    assert (tmp_path / name).read_text() == "old"
    subprocess.run(
        [*ZST, *map(str, command), corpus / "valid.tsv"], cwd=tmp_path, capture_output=True, check=True
    )
    assert (tmp_path / name).read_bytes() == whole
