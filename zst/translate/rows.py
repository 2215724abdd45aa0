"""Rows in, the same rows with their translations out."""

from zst.rows import SRC, Rows
from zst.translate.translator import Translator


def translate_rows(translator: Translator, rows: Rows, ranked: bool = False) -> bytes:
    """The translation becomes column 5, or replaces a plain line. `ranked` adds rank and score."""
    known = rows.map_directions(translator.resolve)
    found = translator.translate([known[n] for n in rows.direction_ids.tolist()], rows.column(SRC).texts())
    output = []
    for line, translations in zip(rows.lines.texts(), found, strict=True):
        fields = [] if rows.layout.plain else line.split("\t", 4)
        if len(fields) == 3:
            fields.append("")
        for rank, (text, score, details) in enumerate(translations, 1):
            figures = ("" if figure is None else f"{figure:.4f}" for figure in (score, *details))
            notes = [str(rank), *figures] if ranked else []
            output.append("\t".join([*fields[:4], text.rstrip("\r"), *fields[4:], *notes]) + "\n")
    return "".join(output).encode()
