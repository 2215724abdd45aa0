"""What each mask rule does to quality.

Usage: masks.py MODEL ROWS    a model trained here, on rows with references
       masks.py               t5-small and flan-t5-small, with counts from samples of OPUS-100
"""

import re
import sys
from pathlib import Path
from statistics import fmean

from timing import OUT, data_folder, lines_of, records, run, write_lines

FLORES = {"en": "eng", "de": "deu", "fr": "fra", "ro": "ron"}
LINES = 150


def scores(model: str, options: str, rows: str) -> dict[str, str]:
    run(
        f"zst translate -m {model} {options} {rows} | tee translated | zst score-otr --supervised en > report"
    )
    return {line["src_lang"]: f"{line['bleu']} / {line['otr']}" for line in records("report")}


def names_kept() -> float:
    """Of the names and numbers that source and reference share, the percentage in the output."""
    rows = (
        [set(re.findall(r"[A-Z][A-Za-z]+|\d+", text)) for text in line.split("\t")[2:5]]
        for line in lines_of(OUT / "translated")
    )
    return 100 * fmean(name in output for source, reference, output in rows for name in source & reference)


def rules(model: str, rows: str) -> None:
    print("| rule | supervised BLEU / OTR | zero-shot BLEU / OTR | names and numbers kept, % |")
    for rule in ("", "seen", "frequency"):
        found = scores(model, rule and f"--mask-rule {rule}", rows)
        print(
            f"| {rule or 'no mask'} | {found['supervised']} | {found['zero-shot']} | {names_kept():.1f} |",
            flush=True,
        )


def pretrained() -> None:
    data = data_folder()

    def scored(model: str, src: str, tgt: str, sample: int = 0, rule: str = "frequency") -> str:
        files = " ".join(f"{code}={data}/flores200/{FLORES[code]}_Latn.devtest" for code in (src, tgt))
        run(f"zst pair {files} | sed -n 1,{LINES}p > rows")
        if sample:
            name = write_lines("sample", lines_of(data / f"opus100/en-{tgt}.{tgt}")[:sample])
            run(f"zst build-vocab -m {model} -t {tgt} {name} > counts")
        return scores(model, "--beam 2" + f" --vocab counts --mask-rule {rule}" * bool(sample), "rows")["all"]

    run("zst import google-t5/t5-small -o t5-small; zst import google/flan-t5-small -o flan-t5-small")
    print("| model | direction | no mask | mask from 2,000 lines |")
    cases = [(model, "en", tgt) for model in ("t5-small", "flan-t5-small") for tgt in ("de", "fr", "ro")]
    for case in [*cases, ("flan-t5-small", "fr", "de")]:
        print("| {} | {}-{} | {} | {} |".format(*case, scored(*case), scored(*case, 2000)), flush=True)
    print("| lines in the sample | default rule | `seen` |")
    for size in (20, 200, 2000):
        print(f"| {size} | {scored(*cases[0], size)} | {scored(*cases[0], size, 'seen')} |", flush=True)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    if sys.argv[1:]:
        rules(*(str(Path(name).resolve()) for name in sys.argv[1:]))
    else:
        pretrained()
