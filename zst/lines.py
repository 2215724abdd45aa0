"""Input as blocks of whole UTF-8 lines, so that no command pays for a Python loop over lines."""

import codecs
import fcntl
import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zst.errors import ZstError

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 4 << 20
STDIN = Path("-")


class Spans(NamedTuple):
    """Texts as byte ranges of one buffer: text i is `data[starts[i]:ends[i]]`."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Spans":
        return cls.of_bytes(map(str.encode, texts))

    @classmethod
    def of_bytes(cls, texts: Iterable[bytes]) -> "Spans":
        encoded = list(texts)
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ends = np.cumsum(sizes)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), ends - sizes, ends)

    def take(self, which: np.ndarray | slice) -> "Spans":
        return Spans(self.data, self.starts[which].copy(), self.ends[which].copy())

    def raw(self) -> list[bytes]:
        data = self.data.base if isinstance(self.data.base, bytes) else self.data.tobytes()
        return [data[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def filled(self) -> np.ndarray:
        """Which texts hold more than white space."""
        filled = self.ends > self.starts
        # Only a text that opens with a control, a space or the lead byte of a wider space can be blank.
        first = self.data.take(self.starts, mode="clip") if len(self.data) else self.starts
        doubtful = np.flatnonzero(filled & ((first <= 32) | np.isin(first, (0xC2, 0xE2, 0xE3))))
        filled[doubtful] = [bool(text.strip()) for text in self.take(doubtful).texts()]
        return filled

    def texts(self) -> list[str]:
        return list(map(bytes.decode, self.raw()))


@dataclass(frozen=True)
class Block:
    """Whole lines of one file. Each ends with LF, without a CR before it."""

    data: bytes
    name: str
    first_line: int

    @cached_property
    def lines(self) -> Spans:
        data = np.frombuffer(self.data, np.uint8)
        ends = np.flatnonzero(data == 10)
        return Spans(data, np.concatenate(([0], ends[:-1] + 1)), ends)

    def fault(self, line: int, message: str) -> ZstError:
        """An error about the block's line `line`, from 0."""
        return ZstError(f"{self.name}:{self.first_line + line}: {message}")


def read_blocks(paths: Sequence[Path]) -> Iterator[Block]:
    """The lines of the files, or of stdin if there are none. Lines are given out as soon as they arrive."""
    for path in paths or [STDIN]:
        yield from split_blocks(_read_chunks(path), "<stdin>" if path == STDIN else str(path))


def read_lines(path: Path) -> Iterator[bytes]:
    for block in read_blocks([path]):
        yield from block.data.split(b"\n")[:-1]


def split_blocks(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    """Recut chunks of any size at line ends."""
    rest, line = b"", 1
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE_BYTES:
            raise ZstError(
                f"{name}:{line}: the line is longer than {MAX_LINE_BYTES >> 20} MB. "
                "Split it, and check that lines end with LF or CRLF."
            )
        if not end:
            rest += chunk
            continue
        block = _checked(b"".join((rest, memoryview(chunk)[:end])), name, line)
        rest, line = chunk[end:], line + len(block.lines.ends)
        yield block
    if line == 1 and rest.endswith(b"\r") and rest.count(b"\r") > 1:
        raise ZstError(f"{name}:1: the lines end with CR alone. Convert them with tr '\\r' '\\n'.")
    if rest and (line, rest) != (1, codecs.BOM_UTF8):
        yield _checked(rest + b"\n", name, line)


def _checked(data: bytes, name: str, first_line: int) -> Block:
    if first_line == 1:
        data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    block = Block(data, name, first_line)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        raise block.fault(
            data.count(b"\n", 0, error.start),
            f"not UTF-8 (byte 0x{data[error.start]:02x}). Convert it with iconv -f ENCODING -t UTF-8.",
        ) from None
    return block


def _read_chunks(path: Path) -> Iterator[bytes]:
    # Unbuffered, so that a read returns what a pipe holds and does not wait for a full block.
    with open(sys.stdin.fileno() if path == STDIN else path, "rb", 0, closefd=path != STDIN) as raw:
        with suppress(OSError, AttributeError):  # a pipe on Linux: let a fast producer fill whole blocks
            fcntl.fcntl(raw, fcntl.F_SETPIPE_SZ, BLOCK_BYTES)
        stream = gzip.GzipFile(fileobj=raw) if path.suffix == ".gz" else raw
        try:
            while chunk := stream.read(BLOCK_BYTES):
                yield chunk
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ZstError(f"{path}: damaged gzip data ({error}). Fetch or compress it again.") from None
