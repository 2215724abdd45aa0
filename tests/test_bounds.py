"""The kernels' own tests again, with numba checking every index."""

import os
import subprocess
import sys

from shell import ROOT

# Those that call the kernels in this process: a command would compile them all again.
CHOSEN = (
    "test_lm.py::test_scores_follow_the_back_off_rule",
    "test_smt.py::test_the_phrase_pairs_are_nltks",
    "test_smt.py::test_the_decoder_finds_the_best_of_all_derivations",
    "test_align.py::test_the_fertility_models_follow_their_formulas_and_climb_to_the_best_alignment",
    "test_int16.py",
    "test_detect.py::test_the_default_detector_has_py3langids_scores_on_folded_text",
    "test_denoise.py::test_kept_and_rejected_rows_are_exactly_the_input",
    "test_score_otr.py::test_bleu_and_chrf_are_sacrebleus",
)


def test_no_kernel_leaves_its_arrays():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *CHOSEN]
    done = subprocess.run(
        command,
        cwd=ROOT / "tests",
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
