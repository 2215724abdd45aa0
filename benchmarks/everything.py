"""Every command and function on a small input, a usual one and one ten times as large, and on odd inputs.

Usage: everything.py [GROUP...]    the groups are filters, odd, functions, statistical and neural
"""

import itertools
import sys

from filters import DATA, german_rows, mixed_lines
from timing import OUT, PEER, PEERS, lines_of, run, write_lines

MULTI30K = DATA / "multi30k"
LINES = (1000, 20_000, 200_000)


def row(job: str, sizes, prepare, ours: str, peer: str = "", theirs: str = "") -> None:
    """`prepare(size)` writes the input. A cell has seconds, peak MB, and the speed as a ratio to the peer."""
    cells = []
    for size in sizes:
        prepare(size)
        own = run(ours, 2 if size == sizes[0] else 1)  # the first run may compile
        ratio = f", {run(theirs).seconds / own.seconds:.1f}×" if theirs else ""
        cells.append(f"{own.seconds:.2f} s, {own.megabytes:.0f} MB{ratio}")
    print(
        f"| {job} | {sizes[len(sizes) // 2]:,} | {peer} |",
        " | ".join(cells if cells[1:] else ["", *cells, ""]),
        "|",
        flush=True,
    )


def writer(**files: list[str]):
    return lambda size: [write_lines(name, lines, size) for name, lines in files.items()]


def translations():
    """Real system output, with its references."""
    outputs = sorted((DATA / "llm-output").glob("*.de"))
    references = lines_of(DATA / "flores200/deu_Latn.devtest") * len(outputs)
    return writer(hyp=[line for file in outputs for line in lines_of(file)], ref=references)


def filters() -> None:
    rows = german_rows()
    sides = writer(
        **{code: [line.split("\t")[column] for line in rows] for code, column in (("en", 2), ("de", 3))}
    )
    loop = "[print('en', 'de', a[:-1], b, sep='\\t', end='') for a, b in zip(open('en'), open('de'))]"
    row("`pair`", LINES, sides, "zst pair en=en de=de", "Python loop", f'{PEERS}/python -c "{loop}"')
    row(
        "`detect`",
        LINES,
        writer(lines=mixed_lines()),
        "zst detect lines",
        "pycld2",
        f"{PEER} cld2_detect < lines",
    )
    row("`denoise`", LINES, writer(rows=rows), "zst denoise rows", "pycld2", f"{PEER} cld2_denoise < rows")
    row("`denoise --unaligned`", (500, 5000, 50_000), writer(rows=rows), "zst denoise --unaligned rows")
    both = f"{PEER} cld2_detect < hyp; {PEERS}/sacrebleu ref -m bleu chrf < hyp"
    row(
        "`score-otr --ref`",
        (100, 2000, 20_000),
        translations(),
        "zst score-otr -t de --ref ref hyp",
        "pycld2, sacrebleu",
        both,
    )
    theirs = f"cut -f 3,4 rows | tr '\\t' '\\n' > sides; {PEER} sentencepiece_vocabulary sides 4000"
    row(
        "`build-vocab`", LINES, writer(rows=rows), "zst build-vocab --size 4000 rows", "SentencePiece", theirs
    )


def odd() -> None:
    lines, detect = mixed_lines(), ("zst detect lines", "pycld2", f"{PEER} cld2_detect < lines")
    long = [" ".join(lines[start : start + 500]) for start in range(0, 20_000, 500)]
    row("`detect`, lines of 70 kB", (500,), writer(lines=long), *detect)
    for name, codes in (("CJK", ("zho_Hans", "jpn_Jpan")), ("Indic", ("sin_Sinh", "tam_Taml"))):
        own = [line for code in codes for line in lines_of(DATA / f"flores200/{code}.devtest")]
        row(f"`detect`, {name}", (200_000,), writer(lines=own), *detect)
    rows = writer(rows=german_rows())
    gzipped = "zst denoise rows.gz", "pycld2", f"gzip -dc rows.gz | {PEER} cld2_denoise"
    row("`denoise`, gzip", (200_000,), lambda size: (rows(size), run("gzip -1f rows")), *gzipped)
    codes = {
        "en": "eng",
        "de": "deu",
        "fr": "fra",
        "ro": "ron",
        "cs": "ces",
        "ja": "jpn",
        "ru": "rus",
        "it": "ita",
    }
    codes |= {"nl": "nld", "pl": "pol", "fi": "fin"}
    texts = {code: lines_of(DATA / f"ntrex/{name}.txt")[:100] for code, name in codes.items()}
    ways = list(itertools.permutations(texts, 2))[:100]
    many = writer(
        rows=[
            "\t".join([a, b, texts[a][n], texts[b][n], texts[b][n - 1]]) for n in range(100) for a, b in ways
        ]
    )
    row(
        "`denoise`, 100 directions",
        (200_000,),
        many,
        "zst denoise rows",
        "pycld2",
        f"{PEER} cld2_denoise < rows",
    )
    both = "cut -f 4 rows > ref; cut -f 5 rows > hyp; "
    both += f"{PEER} cld2_detect < hyp; {PEERS}/sacrebleu ref -m bleu chrf < hyp"
    row("`score-otr`, 100 directions", (10_000,), many, "zst score-otr rows", "pycld2, sacrebleu", both)
    chinese = lines_of(DATA / "flores200/zho_Hans.devtest")
    both = f"{PEER} cld2_detect < hyp; {PEERS}/sacrebleu ref -tok zh -m bleu chrf < hyp"
    prepare = writer(hyp=[line[3:] for line in chinese], ref=chinese)
    row(
        "`score-otr --ref`, Chinese",
        (5000,),
        prepare,
        "zst score-otr -t zh --ref ref hyp",
        "pycld2, sacrebleu",
        both,
    )


def python(call: str) -> str:
    reader = "L = lambda name: open(name, newline='\\n').readlines()"
    return f'{sys.executable} -c "from zst import api; {reader}; api.{call}"'


def functions() -> None:
    row(
        "`api.detect`",
        LINES,
        writer(lines=mixed_lines()),
        python("detect(L('lines'))"),
        "pycld2",
        f"{PEER} cld2_detect < lines",
    )
    rows = german_rows()
    pairs = writer(
        rows=rows, **{code: [line.split("\t")[n] for line in rows] for code, n in (("en", 2), ("de", 3))}
    )
    row(
        "`api.denoise`",
        LINES,
        pairs,
        python("denoise(L('en'), L('de'), 'en', 'de')"),
        "pycld2",
        f"{PEER} cld2_denoise < rows",
    )
    row(
        "`api.score_otr`",
        (100, 2000, 20_000),
        translations(),
        python("score_otr(L('hyp'), 'en', 'de', None, L('ref'))"),
    )
    row("`api.align`", (200, 2000, 20_000), captions, python("align(L('en'), L('de'))"))


def captions(size: int) -> None:
    writer(**{code: lines_of(MULTI30K / f"train.{code}") for code in ("en", "de")})(size)
    run("zst pair en=en de=de > rows")


def statistical() -> None:
    sizes, text = (200, 2000, 20_000), writer(lines=mixed_lines())
    theirs = f"cut -f 3,4 rows | sed 's/\\t/ ||| /' > joined; {PEER} fast_align joined"
    row("`align`", sizes, captions, "zst align rows", "fast_align", theirs)
    row("`build-lm`", LINES, text, "zst build-lm lines")
    run(f"zst build-lm {MULTI30K}/train.en > lm")
    english = writer(lines=lines_of(MULTI30K / "val.en") + lines_of(DATA / "opus100/en-de.en"))
    row(
        "`score-lm`",
        (1000, 100_000, 1_000_000),
        english,
        "zst score-lm --lm lm lines",
        "kenlm",
        f"{PEER} kenlm_scores lm < lines",
    )
    row("`train-smt`", (100, 1000, 10_000), captions, "zst train-smt -o smt rows")
    english = writer(lines=lines_of(MULTI30K / "train.en")[::-1])
    row("`translate`, statistical", (10, 200, 2000), english, "zst translate -m smt -s en -t de lines")


def neural() -> None:
    train = "rm -rf tiny; zst train --preset tiny --max-steps 60 -o tiny rows"
    row("`train`, 60 steps of `tiny`", (200, 2000, 20_000), captions, train)
    sizes, english = (10, 200, 2000), writer(lines=lines_of(MULTI30K / "train.en")[::-1])
    row("`translate --mask`, that model", sizes, english, "zst translate -m tiny --mask -s en -t de lines")
    row(
        "`api.Model.translate`",
        sizes,
        english,
        python("Model('tiny', True).translate(L('lines'), 'en', 'de')"),
    )
    for name in ("beam --beams 1,5", "confidence", "mass", "split", "compare"):
        row(f"`analyze {name}`", (10, 50, 500), captions, f"zst analyze {name} -m tiny rows")
    row("`export-mask`", (1,), int, "zst export-mask -m tiny -t de")
    row("`import`, t5-small", (1,), int, "zst import google-t5/t5-small -o t5")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    print("| job | usual lines | peer | small | usual | 10 times usual |\n" + "| --- " * 6 + "|")
    for group in sys.argv[1:] or ["filters", "odd", "functions", "statistical", "neural"]:
        globals()[group]()
