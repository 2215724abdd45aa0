from contextlib import closing
from pathlib import Path

import click

from zst.cli import options


@click.command("build-vocab", epilog=options.example("zst build-vocab --size 6000 < rows.tsv > vocab.tsv"))
@options.files
@options.count("--size", help="Pieces to learn.  [default: 6000]")
@click.option(
    "-m", "--model", type=options.PATH, help="Count with this model's pieces. With -t alone, read plain text."
)
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    size: int | None,
    model: Path | None,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
) -> None:
    """Learn joint subwords and count them by language.

    The output is one TSV that holds both the subword model and the counts from which masks are made.
    """
    from zst.cli.streams import rows_of, write
    from zst.corpus import Corpus
    from zst.model_folder import open_model
    from zst.rows import Layout
    from zst.vocab.build import build_vocabulary, recount

    if model and size:
        raise click.UsageError("--size cannot go with -m, whose pieces are fixed.")
    direction = options.direction_of(src_lang, tgt_lang, source_optional=model is not None)
    rows = rows_of(
        files, Layout(4, direction, plain=bool(direction and not direction.src), skip_bad=skip_bad)
    )
    if model:
        write(recount(open_model(model), rows).to_bytes())
    else:
        with closing(Corpus(rows)) as corpus:
            write(build_vocabulary(corpus, size or 6000).to_bytes())
