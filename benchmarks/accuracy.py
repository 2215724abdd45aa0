"""The detector's accuracy tables in docs/results.md. Priors were chosen on the data that these leave out."""

import subprocess
from collections import Counter

import numpy as np
from timing import data_folder, lines_of

from zst import languages
from zst.detect.detector import load_detector

DATA = data_folder()
DETECTORS = ("default", "langid")
RELATIVES = [("ces", "slk"), ("dan", "swe"), ("rus", "ukr"), ("spa", "por")]


def zst(rows, *arguments):
    text = "".join("\t".join(field.replace("\t", " ") for field in row) + "\n" for row in rows)
    done = subprocess.run(["zst", *arguments], input=text.encode(), capture_output=True, check=True)
    return [line.split("\t") for line in done.stdout.decode().split("\n")[:-1]]


def language(code):
    return languages.base(languages.parse(code) or "")


def off_target(cases, detector):
    """For each source language, target language and text."""
    rows = [(source, target, "a source", "", text) for source, target, text in cases]
    return np.array(
        [row[-1] != "on-target" for row in zst(rows, "score-otr", "--rows", "--detector", detector)]
    )


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


def verdict_rows():
    rows = [line.split("\t") for line in lines_of(DATA / "verdicts/ntrex-24.tsv")]
    return rows[len(rows) // 2 :]


def verdicts():
    rows = verdict_rows()
    truth = np.array([language(row[1]) != language(row[4]) for row in rows])
    sizes = np.array([len(row[3]) for row in rows])
    bands = {"under 30": sizes < 30, "30 to 59": (sizes >= 30) & (sizes < 60), "60 or more": sizes >= 60}
    found = [off_target([(*row[:2], row[3]) for row in rows], detector) for detector in DETECTORS]

    def figures(off, band):
        return (truth & ~off)[band].sum(), (off & ~truth)[band].sum(), 100 * (off != truth)[band].mean()

    table(
        [
            "characters",
            "rows",
            "misses",
            "false alarms",
            "wrong, %",
            "langid: misses",
            "false alarms",
            "wrong, %",
        ],
        [
            [name, band.sum(), *(figure for off in found for figure in figures(off, band))]
            for name, band in (bands | {"all": sizes >= 0}).items()
        ],
    )


def general():
    """Whole sentences: each in its own language, and each as the answer to a request for German."""
    in_verdicts = {language(row[1]) for row in verdict_rows()}
    sets = {
        "NTREX": [(file.stem, lines_of(file)[50:100]) for file in sorted((DATA / "ntrex").glob("*.txt"))],
        "FLORES": [(file.stem, lines_of(file)) for file in sorted((DATA / "flores200").glob("*"))],
    }
    lines = []
    for name, files in sets.items():
        known = [
            (code, texts)
            for code, texts in files
            if all(load_detector(detector).columns(language(code)) for detector in DETECTORS)
            and (name == "FLORES" or language(code) not in in_verdicts)
        ]
        right = [("de" if language(code) == "en" else "en", code, t) for code, texts in known for t in texts]
        wrong = [("en", "de", text) for code, texts in known if language(code) != "de" for text in texts]
        rates = [(off_target(right, own).mean(), (~off_target(wrong, own)).mean()) for own in DETECTORS]
        lines.append([name, len(known), *(100 * rate for pair in rates for rate in pair)])
    table(["set", "languages", "false alarms, %", "misses, %", "langid: false alarms, %", "misses, %"], lines)


def relatives():
    lines = []
    for pair in RELATIVES:
        cases = [
            ("en", target, text)
            for own, target in (pair, pair[::-1])
            for text in lines_of(DATA / f"ntrex/{own}.txt")[50:100]
        ]
        name = " and ".join(map(language, pair))
        lines.append([name, len(cases), *(off_target(cases, detector).sum() for detector in DETECTORS)])
    table(["relatives", "sentences", "called off-target", "by langid"], lines)


def calibration():
    cases = [(row[3], language(row[4])) for row in verdict_rows()]
    cases += [(" ".join(text.split()[:2]), code) for text, code in cases]
    found = zst([[text] for text, _ in cases], "detect")
    right = np.array([language(row[1]) == code for row, (_, code) in zip(found, cases, strict=True)])
    confidences = np.array([float(row[2]) for row in found])
    bins = [(low, high, (confidences > low) & (confidences <= high)) for low, high in
            ((0.1, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1))]  # fmt: skip
    table(
        ["confidence", "lines", "its mean", "share right"],
        [
            [f"{low} to {high}", own.sum(), confidences[own].mean(), right[own].mean()]
            for low, high, own in bins
        ],
    )


def paracrawl():
    lines = []
    for name, first in (("held out", 1000), ("all", 0)):
        rows = [
            line.split("\t") for file in (DATA / "paracrawl").glob("*.tsv") for line in lines_of(file)[first:]
        ]
        given = Counter(row[4] for row in rows)
        kept = [Counter(row[4] for row in zst(rows, "denoise", "--detector", own)) for own in DETECTORS]
        lines.append(
            [name, len(rows), *(100 - 100 * own[label] / given[label] for own in kept for label in "VL")]
        )
    table(["rows", "n", "valid lost, %", "wrong language caught, %", "langid: lost, %", "caught, %"], lines)


def opus100():
    targets = ("zh", "ja", "de", "fr", "ro")
    rows = [
        ("en", target, *pair)
        for target in targets
        for pair in zip(
            *(lines_of(DATA / f"opus100/en-{target}.{own}") for own in ("en", target)), strict=True
        )
    ]
    lines = []
    for detector in DETECTORS:
        written = zst(rows, "denoise", "--side", "target", "--detector", detector, "--report", "/dev/stdout")
        header, *report = written[-len(targets) - 2 :]
        for column in ("off_target_pct", "source_copy_pct", "source_misalign_pct"):
            by_target = {line[1]: line[header.index(column)] for line in report}
            lines.append([detector, f"`{column}`", *(by_target[target] for target in (*targets, "*"))])
    table(["detector", "column", *targets, "mean"], lines)


if __name__ == "__main__":
    for job in (verdicts, general, relatives, calibration, paracrawl, opus100):
        job()
