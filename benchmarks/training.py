"""Training on one core against Eole, and training's memory at scale.

Usage: training.py [speed] [quality] [memory]
"""

import json
import re
import sys
from pathlib import Path
from statistics import fmean

from timing import OUT, PEERS, data_folder, lines_of, records, run, write_lines

from zst import languages
from zst.vocab.tokenizer import Tokenizer
from zst.vocab.vocabulary import read_vocabulary

DATA = data_folder()
MULTI30K = DATA / "multi30k"
EOLE_PIECES = 11_200_000  # what Eole takes to reach 36.3 BLEU with the settings below
EOLE_STEPS = 60
# Without such instructions bf16 is emulated, and far slower than float32.
EOLE_PRECISION = "bf16" if "bf16" in Path("/proc/cpuinfo").read_text() else "fp32"
TRAIN = "zst train --preset small --no-bridge --vocab vocab.tsv --valid valid.tsv --overwrite -j 1 train.tsv"


def prepare() -> None:
    OUT.mkdir(parents=True, exist_ok=True)
    run(f"zst pair {MULTI30K}/train.{{en,de,fr,cs}} > train.tsv; zst build-vocab train.tsv > vocab.tsv")
    run(f"zst pair {MULTI30K}/val.{{en,de,fr,cs}} > valid.tsv")


def eole_speed() -> float:
    """Target pieces a second, after the first report, with the same pieces and the same shape of model."""
    tokenizer = Tokenizer(read_vocabulary(OUT / "vocab.tsv").pieces)
    rows = [line.split("\t") for line in lines_of(OUT / "train.tsv")]
    rows += [[b, a, target, source] for a, b, source, target in rows]
    sources, targets = (
        [" ".join(tokenizer.pieces[n] for n in ids) for ids in tokenizer.encode([row[side] for row in rows])]
        for side in (2, 3)
    )
    write_lines("eole.src", [f"<2{row[1]}> {text}" for row, text in zip(rows, sources, strict=True)])
    write_lines("eole.tgt", targets)
    write_lines("eole.vocab", [f"{piece}\t1" for piece in tokenizer.pieces[3:]])
    model = {
        "architecture": "transformer", "hidden_size": 256, "heads": 4, "transformer_ff": 1024,
        "encoder": {"layers": 3}, "decoder": {"layers": 2}, "share_embeddings": True,
        "share_decoder_embeddings": True,
        "embeddings": {"word_vec_size": 256, "position_encoding_type": "SinusoidalInterleaved"},
    }  # fmt: skip
    training = {
        "model_path": "eole-model", "train_steps": EOLE_STEPS, "batch_type": "tokens", "batch_size": 2400,
        "normalization": "tokens", "optim": "adamw", "learning_rate": 0.02, "decay_method": "rsqrt",
        "warmup_steps": 400, "compute_dtype": EOLE_PRECISION, "dropout": [0.0], "attention_dropout": [0.0],
        "label_smoothing": 0.1, "param_init_method": "normal", "param_init": 0.04, "num_workers": 0,
        "self_attn_backend": "pytorch", "bucket_size": len(rows),
    }  # fmt: skip
    configuration = {
        "src_vocab": "eole.vocab", "share_vocab": True, "report_every": 20, "seed": 1, "model": model,
        "training": training, "data": {"corpus": {"path_src": "eole.src", "path_tgt": "eole.tgt"}},
    }  # fmt: skip
    (OUT / "eole.yaml").write_text(json.dumps(configuration))
    run(f"OMP_NUM_THREADS=1 {PEERS}/eole train -config eole.yaml &> eole.log")
    return fmean(map(float, re.findall(r"\d+/ *(\d+) tok/s", (OUT / "eole.log").read_text())[1:]))


def speed() -> None:
    prepare()
    run(f"rm -rf timed; {TRAIN} --max-steps {EOLE_STEPS} -o timed > log.tsv")
    ours, theirs = fmean(float(line["tokens_per_second"]) for line in records("log.tsv")[3:]), eole_speed()
    print(
        f"pieces a second: zst {ours:.0f}, Eole in {EOLE_PRECISION} {theirs:.0f}; {ours / theirs:.2f} times"
    )


def quality() -> None:
    prepare()
    ours = run(f"rm -rf timed; {TRAIN} --train-tokens 2000000 -o timed > log.tsv").cpu_seconds
    theirs = EOLE_PIECES / eole_speed()
    run(
        f'zst pair --all {MULTI30K}/test.{{en,de,fr,cs}} | awk \'$1 == "en" || $2 == "en"\' | '
        "zst translate -m timed | zst score-otr -m timed > report"
    )
    (bleu,) = (line["bleu"] for line in records("report") if line["src_lang"] == "supervised")
    print(
        f"{bleu} BLEU in {ours:.0f} CPU seconds; "
        f"Eole's steps alone would take {theirs:.0f}, ratio {theirs / ours:.1f}"
    )


def memory() -> None:
    """English with 99 other languages, whose 100 lines each are repeated."""
    english, codes = lines_of(DATA / "ntrex/eng.txt"), {}
    for file in sorted((DATA / "ntrex").glob("*.txt")):
        codes.setdefault(languages.base(languages.parse(file.stem) or "en"), file)
    rows = [
        "\t".join(["en", code, *(text.replace("\t", " ") for text in pair)])
        for code in [code for code in codes if code != "en"][:99]
        for pair in zip(english[:100], lines_of(codes[code]), strict=False)
    ]
    for count in (1_000_000, 10_000_000):
        name = write_lines("hundred.tsv", rows, count)
        built = run(f"zst build-vocab --size 16000 {name} > hundred.vocab")
        trained = run(
            f"rm -rf timed; zst train --preset tiny --max-steps 50 --vocab hundred.vocab -o timed {name}"
        )
        print(
            f"{count:,} rows: build-vocab {built.seconds:.0f} s, {built.megabytes:.0f} MB; "
            f"train {trained.seconds:.0f} s, {trained.megabytes:.0f} MB"
        )
    (OUT / name).unlink()
    run(f"rm -rf timed; zst train --max-steps 1 --vocab hundred.vocab -o timed {write_lines(name, rows)}")
    for count in (1, 8, 99):
        masked = run(f"zst translate -m timed --mask {write_lines('targets.tsv', rows[::100][:count])}")
        print(f"translate --mask into {count} languages: {masked.megabytes:.0f} MB")


if __name__ == "__main__":
    for job in sys.argv[1:] or ["speed", "quality", "memory"]:
        globals()[job]()
