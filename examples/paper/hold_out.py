"""Split line-aligned files into train.*, val.* and test.*, where a corpus comes without such a split.

Usage: python hold_out.py FOLDER FILE...

Held-out lines have five words or more in the first file, so that a detector can judge them, and share no
text with a training line.
"""

import random
import sys
from pathlib import Path

SIZES = {"test": 300, "val": 200}


def main(folder, *paths):
    sides = [Path(path).read_bytes().removesuffix(b"\n").split(b"\n") for path in paths]
    lines = list(dict.fromkeys(zip(*sides, strict=True)))
    long = list({line[0]: line for line in lines if len(line[0].split()) >= 5}.values())
    random.Random(1).shuffle(long)
    parts = {name: [long.pop() for _ in range(size)] for name, size in SIZES.items()}
    held = {text for part in parts.values() for line in part for text in line}
    parts["train"] = [line for line in lines if held.isdisjoint(line)]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        for column, path in enumerate(paths):
            Path(folder, name + Path(path).suffix).write_bytes(
                b"".join(line[column] + b"\n" for line in part)
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
