"""Tables of figures as text."""

from collections.abc import Iterable, Sequence


def tabulate(lines: Iterable[Sequence[object]], aligned: bool = False) -> str:
    """A TSV, or aligned columns for people. Floats get two decimals, and None an empty field."""
    table = [
        ["" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v) for v in line] for line in lines
    ]
    if not aligned:
        return "".join("\t".join(line) + "\n" for line in table)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    numeric = [
        all(value[-1:].isdigit() or not value for value in column[1:]) for column in zip(*table, strict=True)
    ]
    return "".join(
        "  ".join(
            v.rjust(w) if n else v.ljust(w) for v, w, n in zip(line, widths, numeric, strict=True)
        ).rstrip()
        + "\n"
        for line in table
    )
