import logging
from pathlib import Path

import click

from zst.cli import options

_MODELS = click.Choice(["agree", "fast", "hmm", "ibm1", "ibm2", "ibm3", "ibm4", "ibm5"])
_METHODS = click.Choice(["grow-diag-final-and", "intersection", "union", "forward", "reverse"])


@click.command("align", epilog=options.example("zst align --tables tables < rows.tsv > aligned.tsv"))
@options.files
@click.option("--model", type=_MODELS, default="agree", help="[default: agree]")
@click.option("--symmetrize", type=_METHODS, default="grow-diag-final-and", help="[default: the first]")
@options.count("--iterations", help="Of EM, for each model in the chain.")
@click.option("--tables", type=options.PATH, help="Write lexicon, fertility and distortion into this folder.")
@click.option("--gold", type=options.PATH, help="Report the error rate against these links.")
@click.option(
    "--seed", type=click.IntRange(0), default=1, metavar="N", help="Orders the search of ibm3 to ibm5."
)
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    model: str,
    symmetrize: str,
    iterations: int | None,
    tables: Path | None,
    gold: Path | None,
    seed: int,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
) -> None:
    """Align words.

    Reads corpus rows, split at spaces, and adds their links: source-target, from 0.
    """
    from zst.cli.streams import rows_of, write
    from zst.files import refuse_overwriting
    from zst.rows import Layout
    from zst.smt.align.aligner import align
    from zst.smt.align.gold import accuracy, read_gold
    from zst.smt.align.rows import split_rows
    from zst.smt.align.tables import table_lines, table_paths, write_tables

    if tables:
        refuse_overwriting(table_paths(tables), [*files, gold])
    rows = split_rows(rows_of(files, Layout(4, options.direction_of(src_lang, tgt_lang), skip_bad=skip_bad)))
    wanted = read_gold(gold, rows.lengths()) if gold else None
    links, learnt = [""] * len(rows.lines), []
    for direction, members, bitext in rows.bitexts():
        aligned = align(bitext, model, iterations, seed)
        for number, text in zip(members, aligned.symmetrized(symmetrize).texts(), strict=True):
            links[number] = text
        learnt += [table_lines(direction, aligned)] if tables else []
    if tables:
        write_tables(tables, learnt)
    write(b"".join(b"%s\t%s\n" % (line, text.encode()) for line, text in zip(rows.lines, links, strict=True)))
    if wanted:
        logging.getLogger("zst").info(
            "precision %.2f, recall %.2f, AER %.2f over %d rows", *accuracy(wanted, links), wanted.rows
        )
