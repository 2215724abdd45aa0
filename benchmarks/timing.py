"""Time whole processes, and print a table with each one's ratio to a peer from the same run."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
OUT = Path(os.environ.get("OUT", HERE / "out")).resolve()
_ENVIRONMENT = Path(os.environ.get("PEERS", OUT / "peers")).resolve()
# Without this, glibc trims its heap after every call of pycld2, which then takes three times as long.
_MALLOC = "MALLOC_TOP_PAD_=16000000 MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=33554432"
PEERS = f"{_MALLOC} {_ENVIRONMENT}/bin"  # how a peer's command starts
PEER = f"{PEERS}/python {HERE}/peers.py"
os.environ.pop("PYTHONUNBUFFERED", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def data_folder() -> Path:
    if "DATA" not in os.environ:
        sys.exit("Set DATA to the folder of public corpora. docs/results.md describes it.")
    return Path(os.environ["DATA"]).resolve()


def lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n").split("\n")


def records(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(lines_of(OUT / name), delimiter="\t"))


def write_lines(name: str, lines: list[str], count: int | None = None) -> str:
    """Write `count` lines to OUT, going round `lines` as often as it takes."""
    OUT.mkdir(parents=True, exist_ok=True)
    rounds, rest = divmod(count or len(lines), len(lines))
    with open(OUT / name, "w", encoding="utf-8", newline="\n") as file:
        for part in [lines] * rounds + [lines[:rest]]:
            file.write("".join(line + "\n" for line in part))
    return name


def run(command: str, repeats: int = 1) -> Timing:
    """The quickest of `repeats` runs of a shell command in OUT. Memory is that of its largest process."""
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        # GNU time, because a child of this process would inherit its peak memory.
        timed = ["time", "-f", "%U %S %M", "-o", "usage", "bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(timed, cwd=OUT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - began
        if done.returncode:
            sys.exit(f"{command}\n{done.stderr}")
        user, system, kilobytes = map(float, (OUT / "usage").read_text().split())
        timings.append(Timing(seconds, user + system, kilobytes / 1024))
    return min(timings)


def header() -> None:
    print("| job | seconds | peak MB | compared with | its seconds | times as fast |")
    print("| --- | --- | --- | --- | --- | --- |")


def report(job: str, ours: Timing, peer: str = "", theirs: Timing | None = None) -> None:
    beside = f"{theirs.seconds:.2f} | {theirs.seconds / ours.seconds:.1f}" if theirs else " | "
    print(f"| {job} | {ours.seconds:.2f} | {ours.megabytes:.0f} | {peer} | {beside} |", flush=True)
