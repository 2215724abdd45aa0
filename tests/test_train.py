"""Training as a command: what it writes, and how it survives being stopped."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from safetensors.numpy import load_file
from shell import ZST, Result, refusal, tsv, zst

SHORT = ["--preset", "tiny", "--max-steps", 30, "--save-every", 5, "--batch-tokens", 256, "--dropout", 0.1]


@pytest.fixture(scope="module")
def command(corpus):
    return ["train", *SHORT, "--average", 2, "-j", 1, "--vocab", corpus / "vocab.tsv", corpus / "rows.tsv"]


@pytest.fixture(scope="module")
def whole(command, tmp_path_factory):
    """The folder of a run that nothing disturbed."""
    folder = tmp_path_factory.mktemp("whole") / "model"
    zst(*command, "-o", folder)
    return folder


def log_of(folder):
    return Result((folder / "log.tsv").read_bytes(), "").records


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def started(*arguments):
    return subprocess.Popen([*ZST, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def read_to(process, step):
    assert any(line.split(b"\t")[0] == b"%d" % step for line in process.stdout)


def assert_resumes_to(command, folder, whole):
    result = zst(*command, "-o", folder)
    assert "resuming at step" in result.err and weights(folder) == weights(whole)
    assert [line["valid_loss"] for line in result.records] == [line["valid_loss"] for line in log_of(whole)]
    assert sorted(os.listdir(folder)) == sorted(os.listdir(whole))


def test_the_log_shows_bridging_end_an_off_target_collapse(model):
    validated = [line for line in log_of(model) if line["valid_loss"]]
    before, after = [line for line in validated if line["phase"] == "real"][-1], validated[-1]
    assert float(before["valid_loss"]) < 0.5 and float(before["zero_shot_otr"]) > 50
    assert float(after["zero_shot_otr"]) < 5 and float(after["zero_shot_bleu"]) > 80
    assert 300_000 <= int(after["tokens"]) < 302_000


def test_the_folder_holds_no_pickle_and_names_its_directions(whole):
    files = {str(file.relative_to(whole)): file for file in whole.rglob("*") if file.is_file()}
    assert {file.suffix for file in files.values()} == {".json", ".tsv", ".safetensors", ".bin"}
    assert max(file.stat().st_mtime_ns for file in files.values()) == files["model.json"].stat().st_mtime_ns
    manifest = json.loads(files["model.json"].read_text())
    assert all("en" in pair for pair in manifest["directions"]) and len(manifest["directions"]) == 6
    assert not any("en" in pair for pair in manifest["bridged"]) and len(manifest["bridged"]) == 6


def test_sigkill_during_a_save_loses_nothing(command, whole, tmp_path):
    with started(*command, "-o", tmp_path) as process:
        read_to(process, 20)  # bridging has begun
        deadline = time.monotonic() + 60
        while not any(name.startswith(".checkpoint") for name in os.listdir(tmp_path / "training")):
            assert time.monotonic() < deadline
        process.kill()
    assert "Run the same zst train again" in refusal("translate", "-m", tmp_path)
    assert_resumes_to(command, tmp_path, whole)


def test_sigterm_saves_and_a_second_run_meanwhile_is_refused(command, whole, tmp_path):
    with started(*command, "-o", tmp_path) as process:
        read_to(process, 7)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "another zst command" in refusal(*command, "-o", tmp_path)
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        assert process.wait() == 143
    assert_resumes_to(command, tmp_path, whole)


def test_max_time_leaves_a_usable_model_and_a_full_disk_keeps_it(command, whole, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "--max-time" in zst(*command, "-o", tmp_path, "--max-time", 0.01).err
    assert "too large" in zst(*command, "-o", tmp_path, status=1, preexec_fn=small_files).err
    assert len(zst("translate", "-m", tmp_path, stdin=tsv(("en", "de", "The boat"))).rows[0]) == 5
    assert_resumes_to(command, tmp_path, whole)


def test_an_overwrite_that_fails_keeps_a_paused_run(command, whole, tmp_path):
    zst(*command, "-o", tmp_path, "--max-time", 0.01)
    assert "no row" in refusal("train-smt", "-o", tmp_path, "--overwrite")
    assert_resumes_to(command, tmp_path, whole)


def test_a_run_that_began_before_kinship_existed_goes_on_without_it(command, whole, tmp_path):
    plain, old = tmp_path / "plain", tmp_path / "old"
    zst(*command, "--no-kinship", "-o", plain)
    zst(*command, "--no-kinship", "-o", old, "--max-time", 0.01)
    run = json.loads((old / "training/run.json").read_text())
    del run["settings"]["no_kinship"]
    (old / "training/run.json").write_text(json.dumps(run))
    assert_resumes_to([*command, "--no-kinship"], shutil.copytree(old, tmp_path / "again"), plain)
    assert_resumes_to(command, old, plain)
    assert weights(plain) != weights(whole)


def test_a_finished_model_is_left_alone_and_changes_are_refused_by_name(command, whole, corpus):
    assert zst(*command, "-o", whole).data == (whole / "log.tsv").read_bytes()
    assert "--seed 1, not 2" in refusal(*command, "-o", whole, "--seed", 2)
    assert "other training data" in refusal(*command, corpus / "valid.tsv", "-o", whole)


def test_a_loss_that_turns_nan_stops_and_the_old_model_stays(command, whole, tmp_path):
    folder = shutil.copytree(whole, tmp_path / "model")
    result = zst(*command, "-o", folder, "--overwrite", "--learning-rate", 1e30, status=1)
    assert "the loss is nan" in result.err and weights(folder) == weights(whole)
    zst(*command, "-o", folder, "--overwrite", "--seed", 2)
    assert weights(folder) != weights(whole)


def test_two_processes_give_the_weights_of_one(corpus, tmp_path):
    # Both cut a batch of this size into the same two passes.
    options = [
        "train",
        "--preset",
        "tiny",
        "--max-steps",
        8,
        "--batch-tokens",
        3000,
        "--precision",
        "float32",
    ]
    options += ["--dropout", 0.1, "-j", 1, corpus / "rows.tsv"]
    one = zst(*options, "-o", tmp_path / "one")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2, "--standalone"]
    arguments = [*torchrun, "--local-addr", "127.0.0.1", "-m", "zst", *options, "-o", tmp_path / "two"]
    two = subprocess.run(list(map(str, arguments)), capture_output=True, timeout=300)
    assert two.returncode == 0, two.stderr.decode()
    assert Result(two.stdout, "").column(1) == one.column(1)
    theirs = load_file(tmp_path / "two/weights.safetensors")
    for name, ours in load_file(tmp_path / "one/weights.safetensors").items():
        np.testing.assert_allclose(ours, theirs[name], atol=1e-4)


def test_fine_tuning_starts_from_the_model_stops_early_and_plots(model, corpus, tmp_path):
    options = [
        "--init",
        model,
        "--no-bridge",
        "--max-steps",
        900,
        "--save-every",
        2,
        "--patience",
        1,
        "-j",
        1,
    ]
    result = zst("train", *options, "--plot", tmp_path / "a.svg", "-o", tmp_path / "m", corpus / "valid.tsv")
    losses = [float(line["valid_loss"]) for line in result.records if line["valid_loss"]]
    assert losses[0] < 0.5 and losses[-1] >= min(losses[:-1]) and len(losses) < 100
    assert "validation" in (tmp_path / "a.svg").read_text()
    assert "--init keeps" in refusal("train", *options, "--preset", "big", "-o", tmp_path / "other")


def test_a_bilingual_baseline_with_the_papers_settings(corpus, tmp_path):
    pairs = tsv(
        *zip(*((corpus / f"val.{code}").read_text().splitlines() for code in ("en", "de")), strict=True)
    )
    options = ["--one-way", "--optimizer", "adam", "--warmup", 4, "--learning-rate", 0.001, "--drop-residual"]
    options += ["--tags", "s-enc-t-dec", "--norm", "post", "-s", "en", "-t", "de", "-j", 1]
    log = zst("train", *SHORT, *options, "-o", tmp_path, stdin=pairs).records
    assert [float(log[step - 1]["learning_rate"]) for step in (2, 4, 16)] == [0.0005, 0.001, 0.0005]
    assert json.loads((tmp_path / "model.json").read_text())["directions"] == [["en", "de"]]
    assert len(zst("translate", "-m", tmp_path, "-s", "en", "-t", "de", stdin="The boat").lines) == 1
