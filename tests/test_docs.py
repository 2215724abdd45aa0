"""The examples in --help and in the manual run as they are written."""

import re
import shutil
import subprocess
import sys

import click
import pytest
from shell import ROOT, zst

from zst import __version__
from zst.cli import zst as root

PAGES = sorted(ROOT.glob("docs/*.md"))


def commands(group=root, names=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*names, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*names, name))


@pytest.fixture
def folder(corpus, model, tmp_path):
    for file in corpus.glob("*.*"):
        shutil.copy(file, tmp_path)
    for name, original in (("system.de", "test.de"), ("other.txt", "train.fr"), ("train.tsv", "noisy.tsv")):
        shutil.copy(corpus / original, tmp_path / name)
    for name in ("rows.tsv", "test.tsv"):
        (tmp_path / name).write_text("".join((corpus / name).read_text().splitlines(keepends=True)[:240]))
    shutil.copytree(model, tmp_path / "model")
    return tmp_path


def shell(script, folder):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "command", [pytest.param(c, id=" ".join(names)) for names, c in commands() if c.name != "import"]
)
def test_the_example_of_each_command_runs(command, folder):
    shell(command.epilog.partition("Example:\n")[2], folder)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())],
    ids=lambda page: page.name,
)
def test_the_examples_of_each_page_run(page, folder):
    for kind, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
        shell(code if kind == "sh" else f"{sys.executable} - <<'END'\n{code}END", folder)


def test_the_readme_shows_real_output(tmp_path):
    (block,) = re.findall(r"```console\n\$ (.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    command, *shown = block.splitlines()
    output = subprocess.check_output(command, shell=True, cwd=ROOT, text=True)
    assert [line.split() for line in output.splitlines()] == [line.split() for line in shown]


def test_links_lead_to_pages_and_their_headings():
    for page in (ROOT / "README.md", *PAGES):
        for name, heading in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / name).exists(), (page, name)
            if heading:
                titles = re.findall(r"^#+ (.*)", (page.parent / name).read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles], (
                    page,
                    heading,
                )


def test_the_version_and_completion():
    assert __version__ in zst("--version").out
    words = {"_ZST_COMPLETE": "bash_complete", "COMP_WORDS": "zst score-", "COMP_CWORD": "1"}
    assert zst(env=words).lines == ["plain,score-otr", "plain,score-lm"]
