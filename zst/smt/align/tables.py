"""What an aligner has learnt, as TSV files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zst.files import whole_file
from zst.languages import Direction
from zst.smt.align.aligner import Aligned
from zst.smt.align.lexical import matrix_entries
from zst.smt.align.parameters import HMM, IBM2, IBM3, MAX_FERTILITY

TABLES = ("lexicon", "fertility", "distortion")
_LEAST = 1e-4  # a lower probability is left out


def table_paths(folder: Path) -> list[Path]:
    return [folder / f"{name}.tsv" for name in TABLES]


def table_lines(direction: Direction, aligned: Aligned) -> list[list[str]]:
    """By table, for both ways. In each line the first language is the given one."""
    return [
        [
            f"{own.src}\t{own.tgt}\t{fields}\t{probability:.6g}\n"
            for way, own in enumerate((direction, direction.reversed()))
            for fields, probability in table(aligned, way)
        ]
        for table in (_lexicon, _fertility, _distortion)
    ]


def write_tables(folder: Path, tables: list[list[list[str]]]) -> None:
    """`tables` has the `table_lines` of each direction."""
    folder.mkdir(parents=True, exist_ok=True)
    headers = "given\tword", "given\tfertility", "event\tvalue\tcondition"
    for number, (path, header) in enumerate(zip(table_paths(folder), headers, strict=True)):
        with whole_file(path) as stream:
            stream.write(f"given_lang\tlang\t{header}\tprobability\n".encode())
            for own in tables:
                stream.write("".join(own[number]).encode())


def _lexicon(aligned: Aligned, way: int) -> Iterator[tuple[str, float]]:
    """t(word | given). NULL is the empty word, which no text can be mistaken for."""
    bitext = aligned.lexical.bitext
    names, made = [*bitext.words[way], ""], bitext.words[1 - way]
    given = np.r_[bitext.members[way], np.full(len(made), len(names) - 1)]
    words = np.r_[bitext.members[1 - way], : len(made)]
    lexicon = aligned.fertile[way].parameters.lexicon if aligned.fertile else aligned.lexical.lexicon[:, way]
    lexicon = (
        lexicon[: len(words)] / np.bincount(given, lexicon[: len(words)])[given]
    )  # smoothing holds some back
    kept = np.flatnonzero(lexicon >= _LEAST)
    kept = kept[np.lexsort((-lexicon[kept], given[kept]))]
    for first, second, probability in zip(
        *(own[kept].tolist() for own in (given, words, lexicon)), strict=True
    ):
        yield f"{names[first]}\t{made[second]}", probability


def _fertility(aligned: Aligned, way: int) -> Iterator[tuple[str, float]]:
    """n(fertility | given). A model without it gives the shares in its own links."""
    bitext = aligned.lexical.bitext
    if aligned.fertile:
        shares = aligned.fertile[way].parameters.fertility
    else:
        words, givers = bitext.grid.sides[way].words, bitext.given_words(way, aligned.links[way])
        shares = np.zeros((len(bitext.words[way]), MAX_FERTILITY + 1))
        np.add.at(
            shares,
            (words, np.minimum(np.bincount(givers[givers >= 0], minlength=len(words)), MAX_FERTILITY)),
            1,
        )
        shares /= shares.sum(1, keepdims=True)
    for word, fertility in np.argwhere(shares >= _LEAST).tolist():
        yield f"{bitext.words[way][word]}\t{fertility}", shares[word, fertility]


def _distortion(aligned: Aligned, way: int) -> Iterator[tuple[str, float]]:
    """Places count from 1, and place 0 is NULL's. Model 1 and the diagonal model learn none."""
    model = aligned.fertile[way] if aligned.fertile else aligned.lexical
    table = (
        aligned.fertile[way].parameters.distortion
        if aligned.fertile
        else aligned.lexical.positions.table[way]
    )
    if model.kind in (IBM2, IBM3):
        _, rows, columns, row, column = (own.tolist() for own in matrix_entries(model.bitext, way))
        for m, width, j, i, probability in zip(rows, columns, row, column, table.tolist(), strict=False):
            if probability >= _LEAST and (i or model.kind == IBM2):
                fields = f"i\t{i}\tj={j + 1}" if model.kind == IBM2 else f"j\t{j + 1}\ti={i}"
                yield f"{fields} l={width - 1} m={m}", probability
    elif aligned.fertile or model.kind == HMM:
        conditions = ["first", "later"] if aligned.fertile else [""]
        for condition, jumps in zip(conditions, np.split(table, len(conditions)), strict=True):
            for place in np.flatnonzero(jumps >= _LEAST).tolist():
                yield f"jump\t{place - len(jumps) // 2}\t{condition}", jumps[place]
