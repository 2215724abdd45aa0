"""Rows from line-aligned plain files."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from pathlib import Path

from zst import languages
from zst.errors import ZstError
from zst.lines import STDIN, read_blocks, read_lines

_LINES_AT_ONCE = 1024


def labelled_file(argument: str) -> tuple[str, Path]:
    """The language and path of `LANG=FILE`, or of a name such as `train.de` or `train.de.gz`."""
    code, equals, name = argument.partition("=")
    if equals and languages.parse(code):
        return code.strip(), Path(name)
    code = Path(argument.removesuffix(".gz")).suffix[1:]
    if not languages.parse(code):
        raise ZstError(f"{argument}: its extension is not a language code. Write it as LANG=FILE.")
    return code, Path(argument)


def pair(files: Sequence[tuple[str, Path]], all_directions: bool = False) -> Iterator[bytes]:
    """Blocks of rows: for each line, from the first file to each other one, or in every direction."""
    codes, paths = zip(*files, strict=True)
    pairs = [(i, j) for i, j in permutations(range(len(files)), 2) if all_directions or i == 0]
    # A pipeline without pipefail would carry on with shifted rows, so files that allow it are counted first.
    if all(path != STDIN and path.is_file() for path in paths):
        require_aligned(paths, [sum(len(b.lines.ends) for b in read_blocks([path])) for path in paths])
    openings = [f"{codes[i]}\t{codes[j]}\t".encode() for i, j in pairs]
    readers = [read_lines(path) for path in paths]
    done = 0
    while any(texts := [_without_tabs(list(islice(reader, _LINES_AT_ONCE))) for reader in readers]):
        if len({len(lines) for lines in texts}) > 1:
            left = [len(lines) + sum(1 for _ in reader) for lines, reader in zip(texts, readers, strict=True)]
            require_aligned(paths, [done + count for count in left])
        count, stride = len(texts[0]), 5 * len(pairs)
        parts = [b"", b"", b"\t", b"", b"\n"] * (count * len(pairs))
        for n, (i, j) in enumerate(pairs):
            parts[5 * n :: stride] = [openings[n]] * count
            parts[5 * n + 1 :: stride] = texts[i]
            parts[5 * n + 3 :: stride] = texts[j]
        yield b"".join(parts)
        done += count


def require_aligned(names: Sequence[Path | str], counts: Sequence[int]) -> None:
    for name, count in zip(names, counts, strict=True):
        if count != counts[0]:
            raise ZstError(
                f"{names[0]} has {counts[0]} lines but {name} has {count}. The files must be line-aligned."
            )


def _without_tabs(lines: list[bytes]) -> list[bytes]:
    return [line.replace(b"\t", b" ") for line in lines] if b"\t" in b"".join(lines) else lines
