"""Run zst as its users do."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
ZST = [sys.executable, "-m", "zst"]


@dataclass
class Result:
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    @property
    def rows(self):
        return [line.split("\t") for line in self.lines]

    def column(self, number):
        return [row[number] for row in self.rows]

    @property
    def records(self):
        header, *rows = self.rows
        return [dict(zip(header, row, strict=True)) for row in rows]

    @property
    def report(self):
        return {(line["src_lang"], line["tgt_lang"]): line for line in self.records}


def zst(*arguments, stdin="", status=0, env=None, **options):
    done = subprocess.run(
        [*ZST, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=300,
        **options,
    )
    err = done.stderr.decode()
    assert done.returncode == status and "Traceback" not in err, err
    return Result(done.stdout, err)


def refusal(*arguments, **options):
    """The one line with which a command exits 1."""
    (line,) = zst(*arguments, status=1, **options).err.splitlines()
    return line


def tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def lines(*texts):
    return "".join(text + "\n" for text in texts)
