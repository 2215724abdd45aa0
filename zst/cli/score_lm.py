import logging
from pathlib import Path

import click

from zst.cli import options


@click.command("score-lm", epilog=options.example("zst score-lm --lm <(zst build-lm train.en) < test.en"))
@options.files
@click.option("--lm", type=options.PATH, required=True, help="An ARPA file.")
def command(files: tuple[Path, ...], lm: Path) -> None:
    """Score lines with a language model.

    Writes each line, then its log10 probability, its tokens with the sentence end, and its unknown words.
    The perplexity goes to stderr.
    """
    from zst.cli.streams import blocks_of, write
    from zst.smt.lm.lines import LineScorer

    scorer = LineScorer(lm)
    for block in blocks_of(files):
        write(scorer.annotate(block))
    if scorer.tokens:
        logging.getLogger("zst").info(
            "perplexity %.3f over %d tokens, %d of them unknown",
            scorer.perplexity,
            scorer.tokens,
            scorer.unknown,
        )
