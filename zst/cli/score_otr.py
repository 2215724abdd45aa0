import logging
import sys
from pathlib import Path

import click

from zst.cli import options

log = logging.getLogger("zst")


@click.command("score-otr", epilog=options.example("zst score-otr -s en -t de --ref test.de < system.de"))
@options.files
@options.count("-f", "--field", help="Judge this column.  [default: 5]")
@click.option("--src", type=options.PATH, help="The sources, a line each.")
@click.option("--ref", "refs", type=options.PATH, multiple=True, help="References, a line each. Repeatable.")
@click.option("--rows", "as_rows", is_flag=True, help="Write each row with its language and verdict.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON, with the spans of mixed lines.")
@click.option("-m", "--model", type=options.PATH, help="Its trained directions are the supervised ones.")
@options.hub
@click.option(
    "--max-otr", type=click.FloatRange(0, 100), metavar="X", help="Exit 3 if a direction is above X%."
)
@click.option("--plot", type=options.PATH, help="Draw a heat map of the rates, as PNG or SVG.")
@options.detector
@options.jobs
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    field: int | None,
    src: Path | None,
    refs: tuple[Path, ...],
    as_rows: bool,
    as_json: bool,
    model: Path | None,
    hub: str | None,
    max_otr: float | None,
    plot: Path | None,
    detector: str,
    jobs: int,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
) -> None:
    """Report off-target rates, with BLEU and chrF.

    Reads translated rows, or with -t plain translations.
    """
    from zst.analysis import canvas, plots
    from zst.cli.streams import rows_of, write
    from zst.model_folder import open_model
    from zst.parallel import ordered_map
    from zst.rows import Layout
    from zst.scoring.json_report import as_json_text
    from zst.scoring.output import outputs_of
    from zst.scoring.report import Line, Report, listed, supervised_among
    from zst.scoring.tally import Scorer, require_target
    from zst.tabular import tabulate

    if (as_rows and as_json) or (model and hub):
        raise click.UsageError(
            "Pass --rows or --json, not both."
            if as_rows and as_json
            else "Pass -m or --supervised, not both."
        )
    direction = options.direction_of(src_lang, tgt_lang, source_optional=True)
    if direction and not direction.src and (model or hub):
        raise click.UsageError("-m and --supervised need the source language. Pass -s.")
    if not direction and field and field < 3:
        raise click.UsageError("columns 1 and 2 of rows are language codes. Pass -f 3 or more.")
    canvas.require_drawable(plot, [*files, src, *refs])
    trained = open_model(model) if model else None
    scorer, report = Scorer(detector, keep_mixed=as_json), Report()
    if direction:
        require_target(scorer.detector, direction)
    remedy = (
        "Check -f."
        if field
        else "Translate the rows first with zst translate, or pass -f 4 to check a corpus."
    )
    layout = Layout(field or 5, direction, plain=direction is not None, skip_bad=skip_bad, remedy=remedy)
    outputs = outputs_of(rows_of(files, layout), field and field - 1, src, refs)
    if as_rows:
        for annotated, tallies in ordered_map(scorer.annotate, outputs, jobs):
            write(annotated)
            report.add(tallies)
    else:
        for tallies in ordered_map(scorer.tally, outputs, jobs):
            report.add(tallies)
    own = report.directions()
    supervised = supervised_among(own, trained, hub)
    bridged = sorted(listed(own, trained, trained.bridged)) if trained else []
    signature = report.signature(scorer.detector)
    if as_json:
        write(as_json_text(report, supervised, bridged, signature).encode())
    elif not as_rows:
        write(tabulate([Line._fields, *report.lines(supervised)], sys.stdout.isatty()).encode())
    if plot:
        plots.plot_rates({direction: line.otr for direction, line in own.items()}, plot)
    if bridged:
        log.info("zero-shot but bridged in training: %s", " ".join(map(str, bridged)))
    log.info("%s", " ".join(f"{name}={value}" for name, value in signature.items()))
    if above := [
        f"{d} {line.otr:.2f}" for d, line in own.items() if max_otr is not None and line.otr > max_otr
    ]:
        log.error("above --max-otr %g: %s", max_otr, ", ".join(above))
        sys.exit(3)
