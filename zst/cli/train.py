import re
from pathlib import Path
from typing import Any

import click

from zst.cli import options
from zst.neural.settings import PRESETS

_SHARE = click.FloatRange(0, 1, max_open=True)
_ABOVE_ZERO = click.FloatRange(0, min_open=True)


def _seconds(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", value)) or not float(match[1]):
        raise click.BadParameter("give seconds, or a time such as 90m or 12h.")
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


@click.command(
    "train",
    epilog=options.example("zst train --preset tiny --max-steps 20 -o new-model < rows.tsv > log.tsv"),
)
@options.files
@options.output
@click.option("--vocab", type=options.PATH, help="From build-vocab; else one is built.")
@click.option("--valid", type=options.PATH, help="Validation rows; else some are held out.")
@click.option("--init", type=options.PATH, help="A model to fine-tune.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="[default: small]")
@click.option("--tags", type=click.Choice(["t-enc", "s-enc-t-dec"]), help="[default: t-enc]")
@click.option("--norm", type=click.Choice(["pre", "post"]), help="[default: post]")
@click.option("--drop-residual", is_flag=True, help="No residual in one encoder layer.")
@options.one_way
@click.option("--no-bridge", is_flag=True, help="Make no pairs for unseen directions.")
@click.option("--no-kinship", is_flag=True, help="Learn each piece's embedding alone.")
@options.count("--train-tokens", help="The budget, in target pieces.")
@options.count("--max-steps", help="The budget, in steps.")
@click.option("--max-time", callback=_seconds, metavar="TIME", help="Pause after 90m, 12h, ...")
@options.count("--patience", help="Stop after N validations without gain.")
@options.count("--save-every", help="Steps between validated checkpoints.")
@options.count("--average", help="Try the mean of the N best checkpoints.")
@options.count("--batch-tokens", help="Target pieces a step, over all processes.")
@click.option("--optimizer", type=click.Choice(["muon", "adam"]), help="[default: muon]")
@click.option("--learning-rate", type=_ABOVE_ZERO, metavar="X", help="Its peak.")
@options.count("--warmup", help="Steps to that peak.")
@click.option("--dropout", type=_SHARE, metavar="X", help="[default: 0.1 beyond 3 passes]")
@click.option("--label-smoothing", type=_SHARE, metavar="X", help="[default: 0.1]")
@click.option(
    "--temperature", type=click.FloatRange(1), metavar="X", help="Above 1 favours small directions."
)
@click.option("--seed", type=click.IntRange(0, 2**32), metavar="N", help="[default: 1]")
@options.overwrite
@options.plot
@options.device
@click.option(
    "--precision",
    type=click.Choice(["auto", "bf16", "int16", "float32"]),
    default="auto",
    metavar="TYPE",
    help="bf16, int16 or float32; else the fastest.",
)
@options.count("-j", "--jobs", help="Threads.  [default: the cores]")
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    output: Path,
    vocab: Path | None,
    valid: Path | None,
    init: Path | None,
    max_time: float | None,
    overwrite: bool,
    plot: Path | None,
    device: str,
    precision: str,
    jobs: int | None,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
    **settings: Any,
) -> None:
    """Train a multilingual Transformer.

    The log goes to stdout. Run again, the same command resumes.
    """
    from zst.analysis import canvas, plots
    from zst.cli.streams import rows_of, write
    from zst.corpus import Corpus
    from zst.model_folder import open_model
    from zst.neural.preparation import Job, settings_for
    from zst.neural.training import train
    from zst.rows import Layout
    from zst.vocab.vocabulary import read_vocabulary

    canvas.require_drawable(plot, [*files, vocab, valid])
    layout = Layout(4, options.direction_of(src_lang, tgt_lang), skip_bad=skip_bad)
    start = open_model(init) if init else None
    job = Job(
        output,
        rows_of(files, layout),
        settings_for({name: value for name, value in settings.items() if value is not None}, start),
        Corpus(rows_of([valid], layout)) if valid else None,
        read_vocabulary(vocab) if vocab else None,
        start,
        overwrite,
    )
    lines = []
    for line in train(job, device, precision, jobs, max_time):
        write(line.encode())
        lines.append(line)
    if plot and lines:
        plots.plot_training(lines, plot)
