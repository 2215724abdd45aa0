from pathlib import Path

import click

from zst.cli import options


@click.command("train-smt", epilog=options.example("zst train-smt --valid valid.tsv -o smt < rows.tsv"))
@options.files
@options.output
@click.option("--valid", type=options.PATH, help="Rows to tune on; else some are held out for that.")
@click.option(
    "--lm-text", multiple=True, metavar="LANG=FILE", help="More text in a target language. Repeatable."
)
@click.option(
    "--model", "kind", type=click.Choice(["phrase", "word"]), default="phrase", help="[default: phrase]"
)
@options.one_way
@options.overwrite
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    output: Path,
    valid: Path | None,
    lm_text: tuple[str, ...],
    kind: str,
    one_way: bool,
    overwrite: bool,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
) -> None:
    """Train a statistical model on raw rows.

    It suits corpora of some thousands of rows. zst translate reads the result.
    """
    from zst.cli.streams import rows_of
    from zst.rows import Layout
    from zst.smt.training import Job, train_statistical

    layout = Layout(4, options.direction_of(src_lang, tgt_lang), skip_bad=skip_bad)
    texts = [
        (language, Path(name).expanduser()) for language, name in options.by_language(lm_text, "--lm-text")
    ]
    tuning = rows_of([valid], layout) if valid else None
    train_statistical(Job(output, rows_of(files, layout), tuning, texts, kind, one_way, overwrite))
