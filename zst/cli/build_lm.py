from pathlib import Path

import click

from zst.cli import options


@click.command("build-lm", epilog=options.example("zst build-lm --order 3 < train.en > en.arpa"))
@options.files
@click.option("--order", type=click.IntRange(1, 10), default=3, metavar="N", help="[default: 3]")
@click.option(
    "--smoothing",
    type=click.Choice(["kneser-ney", "interpolated"]),
    default="kneser-ney",
    help="Modified Kneser-Ney, or fixed weights.  [default: kneser-ney]",
)
def command(files: tuple[Path, ...], order: int, smoothing: str) -> None:
    """Estimate an n-gram language model.

    Reads plain lines, split at spaces, and writes an ARPA file.
    """
    from zst.cli.streams import blocks_of, write
    from zst.smt.lm.lines import build_arpa

    for part in build_arpa(blocks_of(files), order, smoothing):
        write(part)
