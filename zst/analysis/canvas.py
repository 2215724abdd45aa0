"""A figure that is saved as PNG or SVG. It needs matplotlib, which the `plot` extra installs."""

import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from zst.errors import ZstError
from zst.files import refuse_overwriting, whole_file


def require_drawable(path: Path | None, inputs: Iterable[Path | None]) -> None:
    """Raise now what would otherwise go wrong only after the work."""
    if path is None:
        return
    if path.suffix.lower() not in (".png", ".svg"):
        raise ZstError(f"{path}: a plot is a .png or an .svg file. Change the extension.")
    if not importlib.util.find_spec("matplotlib"):
        raise ZstError("--plot needs matplotlib. Install it, or zst's plot extra.")
    refuse_overwriting([path], inputs)


@contextmanager
def canvas(
    path: Path, rows: int, columns: int, size: tuple[float, float] = (5, 3.6), **sharing: Any
) -> Iterator[Any]:
    """[row, column] axes, each of `size` inches."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "legend.frameon": False, "svg.hashsalt": "zst"}):
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield figure.subplots(rows, columns, squeeze=False, **sharing)
        with whole_file(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower(), dpi=120, metadata={"Date": None})
