import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zst.cli import options

if TYPE_CHECKING:
    from zst.analysis.samples import Samples, Table

_models = click.option(
    "-m",
    "--model",
    "models",
    type=options.PATH,
    multiple=True,
    required=True,
    help="A model folder. Repeatable.",
)
_model = click.option(
    "-m", "--model", type=options.PATH, help="Names the supervised directions, and translates."
)


@click.group("analyze", epilog=options.example("zst analyze mass -m model --plot mass.png < test.tsv"))
def command() -> None:
    """Find out why a model goes off target.

    Each analysis reads rows with references, writes a TSV, and with --plot draws it.
    """


def _analysis(example: str) -> Callable[[Callable[..., "Table"]], click.Command]:
    """Make a command of a function from the input and its own options to a table."""

    def decorate(work: Callable[..., "Table"]) -> click.Command:
        @command.command(work.__name__, epilog=options.example(example))
        @options.files
        @options.plot
        @options.mask_rule
        @options.counts
        @options.device
        @options.jobs
        @wraps(work)
        def run(
            plot: Path | None, mask_rule: str | None, vocab: Path | None, device: str, jobs: int, **own: Any
        ) -> None:
            from zst.analysis import canvas, plots
            from zst.cli.streams import write
            from zst.tabular import tabulate
            from zst.translate.decoding import Decoding
            from zst.vocab.vocabulary import read_vocabulary

            canvas.require_drawable(plot, [*own["files"], vocab])
            decoding = Decoding(mask_rule or "frequency", device=device, jobs=jobs)
            table = work(decoding=decoding, counts=read_vocabulary(vocab) if vocab else None, **own)
            write(
                tabulate(
                    [list(table[0]), *(list(line.values()) for line in table)], sys.stdout.isatty()
                ).encode()
            )
            if plot:
                getattr(plots, f"plot_{work.__name__}")(table, plot)

        return run

    return decorate


def _samples(files: Sequence[Path]) -> "Samples":
    from zst.analysis.samples import samples_of
    from zst.cli.streams import rows_of
    from zst.rows import Layout

    return samples_of(
        rows_of(files, Layout(4, remedy="An analysis needs references, as zst pair gives them."))
    )


def _sizes(_: click.Context, __: click.Parameter, value: str) -> list[int]:
    return sorted({click.IntRange(1, 500)(size) for size in value.split(",")})


@_analysis("zst analyze beam -m model --beams 1,5 --plot beam.png < test.tsv")
@_models
@click.option("--beams", default="1,2,5,10,20", callback=_sizes, metavar="N,N", help="[default: 1,2,5,10,20]")
@options.detector
def beam(files: Sequence[Path], models: Sequence[Path], detector: str, **rest: Any) -> "Table":
    """BLEU and OTR against beam size, with and without the mask."""
    from zst.analysis.beam import sweep_beams
    from zst.detect.detector import load_detector
    from zst.model_folder import open_model

    return sweep_beams(
        list(map(open_model, models)), _samples(files), detector=load_detector(detector), **rest
    )


@_analysis("zst analyze confidence -m model --plot confidence.png < test.tsv")
@_models
@options.count("--steps", default=20, help="How many steps to report.  [default: 20]")
def confidence(files: Sequence[Path], models: Sequence[Path], **rest: Any) -> "Table":
    """Probability of the reference and of distractors, by step.

    The distractors are the source itself and its translation into a third language: English where it can be.
    """
    from zst.analysis import uncertainty
    from zst.model_folder import open_model

    return uncertainty.confidence(list(map(open_model, models)), _samples(files), **rest)


@_analysis("zst analyze mass -m model --plot mass.svg < test.tsv")
@_models
def mass(files: Sequence[Path], models: Sequence[Path], **rest: Any) -> "Table":
    """Probability on and off the target's vocabulary."""
    from zst.analysis import uncertainty
    from zst.model_folder import open_model

    return uncertainty.mass(list(map(open_model, models)), _samples(files), **rest)


@_analysis("zst analyze split -m model --plot split.png < test.tsv")
@_model
@options.hub
@options.detector
def split(**given: Any) -> "Table":
    """BLEU on the rows that a baseline had on and off target.

    Takes files of translated rows, the baseline first; or rows with a system in column 5 and the baseline in
    column 6; or -m, whose output without the mask is then the baseline.
    """
    from zst.analysis import systems

    return systems.split(*_systems(**given))


@_analysis("zst analyze compare -m model < test.tsv")
@_model
@options.hub
@options.detector
def compare(**given: Any) -> "Table":
    """Systems against a baseline, with paired significance.

    Takes files of translated rows, the baseline first; or rows with a system in column 5 and the baseline in
    column 6; or -m, whose output without the mask is then the baseline.
    """
    from zst.analysis import systems

    return systems.compare(*_systems(**given))


def _systems(files: Sequence[Path], model: Path | None, hub: str | None, detector: str, **rest: Any) -> tuple:
    from zst.analysis.systems import systems_in_files, systems_in_rows
    from zst.detect.detector import load_detector
    from zst.model_folder import open_model
    from zst.scoring.report import supervised_among

    folder = open_model(model) if model else None
    if len(files) > 1:
        named = [(str(file), _samples([file])) for file in files]
        samples, systems = named[0][1], systems_in_files(named)
    else:
        samples = _samples(files)
        systems = systems_in_rows(samples, folder, **rest)
    return samples, systems, load_detector(detector), supervised_among(samples, folder, hub)
