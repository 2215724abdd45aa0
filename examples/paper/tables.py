"""One of the paper's tables, from reports that are named SYSTEM.CORPUS.DECODING.report.

Usage: python tables.py NUMBER HUB REPORT...
"""

import csv
import sys
from pathlib import Path
from statistics import fmean

REMEDIES = {
    ("raw", "plain"): "vanilla",
    ("clean", "plain"): "denoise",
    ("raw", "mask"): "mask",
    ("clean", "mask"): "both",
    ("no-copy", "plain"): "without copies",
    ("no-misalign", "plain"): "without misalignments",
}
COLUMNS = {
    "3": ["supervised_bleu", "zero-shot_bleu", "supervised_otr", "zero-shot_otr"],
    "5": ["supervised_bleu", "supervised_otr", "zero-shot_bleu", "zero-shot_otr"],
    "7": ["zero-shot_to_source", "zero-shot_to_others"],
    "9": ["zero-shot_bleu", "zero-shot_to_source", "zero-shot_to_others", "zero-shot_otr"],
    "11": ["outward_bleu", "inward_bleu"],
}


def mean(lines, hub, column):
    """A column is a group of directions and a figure of the report, such as zero-shot_bleu."""
    group, figure = column.split("_", 1)
    roles = {
        (True, False): "supervised outward",
        (False, True): "supervised inward",
        (False, False): "zero-shot",
    }
    values = [
        line[figure] for line in lines if group in roles[line["src_lang"] == hub, line["tgt_lang"] == hub]
    ]
    return f"{fmean(map(float, values)):.1f}" if values else ""


def main(number, hub, *paths):
    print(*(["target"] if number == "3" else ["system", "remedy"]), *COLUMNS[number], sep="\t")
    for path in map(Path, paths):
        system, corpus, decoding = path.stem.split(".")
        report = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        lines = [line for line in report if "*" not in (line["src_lang"], line["tgt_lang"])]
        parts = {(system, REMEDIES[corpus, decoding]): lines}
        if number == "3":
            targets = sorted({line["tgt_lang"] for line in lines} - {hub})
            parts = {(target,): [line for line in lines if line["tgt_lang"] == target] for target in targets}
        for names, own in parts.items():
            print(*names, *(mean(own, hub, column) for column in COLUMNS[number]), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
