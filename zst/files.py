"""Files that appear whole or not at all, and the user's cache."""

import atexit
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, cast

from zst.errors import ZstError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write `path` under another name and rename it at the end. A `.gz` name is compressed."""
    if path.exists() and not path.is_file():  # /dev/null, or the pipe of a process substitution
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            if path.suffix == ".gz":
                import gzip

                with gzip.GzipFile("", "wb", 4, stream, mtime=0) as compressed:
                    yield cast(BinaryIO, compressed)
            else:
                yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes | memoryview) -> None:
    with whole_file(path) as stream:
        stream.write(data)


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise unless each output is apart from the inputs, the standard streams and the other outputs."""
    taken: dict[object, str] = {}
    for source, role in [(0, "the input"), (1, "standard output"), *((path, "an input") for path in inputs)]:
        with suppress(OSError):
            if source is not None and stat.S_ISREG((status := os.stat(source)).st_mode):
                taken[status.st_dev, status.st_ino] = role
    for path in filter(None, outputs):
        if path.is_dir():
            raise ZstError(f"{path} is a folder. Name a file to write.")
        if path.exists() and not path.is_file():
            continue
        identity = (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
        if identity in taken:
            raise ZstError(f"{path} is also {taken[identity]}, and would be overwritten. Name another file.")
        taken[identity] = "another output"


def cached(name: str, build: Callable[[], bytes | memoryview]) -> Path:
    """The file `name` in the user's cache. One process builds it, while any others wait."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "zst"
    if (folder / name).exists():
        return folder / name
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        folder = _cache_for_this_run()
    with open(folder / f".{name}.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            write_whole(folder / name, build())
    return folder / name


@cache
def _cache_for_this_run() -> Path:
    folder = tempfile.mkdtemp(prefix="zst-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
