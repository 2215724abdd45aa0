"""detect, denoise, score-otr and build-vocab against their peers, as whole processes."""

import json
import random

from timing import OUT, PEER, PEERS, data_folder, header, lines_of, report, run, write_lines

DATA = data_folder()
MILLION = 1_000_000
GERMAN = [
    ("opus100/en-de.en", "opus100/en-de.de"),
    ("ntrex/eng.txt", "ntrex/deu.txt"),
    ("flores200/eng_Latn.devtest", "flores200/deu_Latn.devtest"),
    ("multi30k/val.en", "multi30k/val.de"),
]


def mixed_lines() -> list[str]:
    """News, encyclopedia and crawled text in over 100 languages."""
    files = [file for name in ("ntrex", "flores200", "opus100", "wmt22") for file in (DATA / name).glob("*")]
    lines = [line for file in sorted(files) if file.suffix != ".tsv" for line in lines_of(file)]
    random.Random(0).shuffle(lines)
    return lines


def german_rows() -> list[str]:
    pairs = [
        pair for files in GERMAN for pair in zip(*(lines_of(DATA / name) for name in files), strict=True)
    ]
    pairs += [line.split("\t")[2:4] for line in lines_of(DATA / "paracrawl/en-de.tsv")]
    random.Random(0).shuffle(pairs)
    return ["\t".join(["en", "de", *(text.replace("\t", " ") for text in pair)]) for pair in pairs]


def detect() -> None:
    lines = mixed_lines()
    name = write_lines("lines", lines, MILLION)
    one = run(f"zst detect -j 1 {name}", 3)
    report("`detect -j 1`, 1,000,000 lines", one, "pycld2 loop", run(f"{PEER} cld2_detect < {name}", 2))
    report("`detect -j 2`, the same", run("zst detect -j 2 lines", 3), "`-j 1`", one)
    name = write_lines("some", lines, 100_000)
    ours = run(f"zst detect -j 1 --detector langid {name}", 3)
    report(
        "`detect -j 1 --detector langid`, 100,000 lines",
        ours,
        "langid loop",
        run(f"OPENBLAS_NUM_THREADS=1 {PEER} langid_detect < some"),
    )


def denoise() -> None:
    rows = german_rows()
    name = write_lines("rows", rows, MILLION)
    one = run(f"zst denoise -j 1 {name}", 3)
    report("`denoise -j 1`, 1,000,000 rows", one, "pycld2 loop", run(f"{PEER} cld2_denoise < {name}", 2))
    run("cut -f 3 rows > rows.en; cut -f 4 rows > rows.de; rm -f kept.*")
    step = {"inputs": ["rows.en", "rows.de"], "outputs": ["kept.en", "kept.de"]}
    step["filters"] = [{"Cld2Filter": {"languages": ["en", "de"]}}]
    (OUT / "opusfilter.yaml").write_text(json.dumps({"steps": [{"type": "filter", "parameters": step}]}))
    report("the same", one, "OpusFilter with CLD2", run(f"{PEERS}/opusfilter opusfilter.yaml"))
    report("`denoise -j 2`, the same", run("zst denoise -j 2 rows", 3), "`-j 1`", one)
    report("`denoise -j 2`, 10,000,000 rows", run("zst denoise -j 2" + " rows" * 10))


def score_otr() -> None:
    report("`zst --help`", run("zst --help", 5))
    name, reference = DATA / "llm-output/Llama-2-13b-chat-0shot-baseline.de", DATA / GERMAN[2][1]
    loop = f"OPENBLAS_NUM_THREADS=1 {PEER} langid_detect < {name}"
    report("`score-otr`, 1,012 lines", run(f"zst score-otr -t de {name}", 5), "langid loop", run(loop, 3))
    ours = run(f"zst score-otr -t de --ref {reference} {name}", 5)
    both = f"{loop}; {PEERS}/sacrebleu {reference} -m bleu chrf < {name}"
    report("the same with `--ref`", ours, "langid loop, sacrebleu", run(both, 3))


def build_vocab() -> None:
    """Each row joins the halves of two others, so that no line repeats."""
    generator, rows = (
        random.Random(0),
        [[text.split() for text in row.split("\t")[2:]] for row in german_rows()],
    )
    with open(OUT / "joined", "w", encoding="utf-8") as file:
        for _ in range(MILLION):
            sides = zip(*generator.sample(rows, 2), strict=True)
            texts = (" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in sides)
            print("en", "de", *texts, sep="\t", file=file)
    run("cut -f 3,4 joined | tr '\\t' '\\n' > sides")
    theirs = run(f"{PEER} sentencepiece_vocabulary sides 16000")
    report(
        "`build-vocab`, 1,000,000 rows", run("zst build-vocab --size 16000 joined"), "SentencePiece", theirs
    )


if __name__ == "__main__":
    header()
    for job in (detect, denoise, score_otr, build_vocab):
        job()
