import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from zst.cli import options
from zst.denoise.reasons import DROPPING, UNKNOWN_LANGUAGE

_KEEP = click.Choice([*map(str, DROPPING), UNKNOWN_LANGUAGE])


@click.command("denoise", epilog=options.example("zst denoise --rejected noise.tsv < rows.tsv > clean.tsv"))
@options.files
@click.option("--rejected", type=options.PATH, help="Write dropped rows here, each with its reason.")
@click.option("--report", type=options.PATH, help="Write counts and rates by direction here.")
@click.option("--keep", type=_KEEP, multiple=True, metavar="REASON", help="Do not drop for this. Repeatable.")
@click.option("--side", type=click.Choice(["both", "target"]), default="both", help="target is the paper's.")
@options.count("--min-length", help="Drop a side of fewer characters.")
@options.count("--max-length", help="Drop a side of more characters.")
@click.option(
    "--max-ratio", type=click.FloatRange(1), metavar="X", help="Drop a side over X times the other."
)
@click.option(
    "--exclude", type=options.PATH, multiple=True, help="Drop rows with a text of this test set. Repeatable."
)
@click.option("--dedupe", is_flag=True, help="Drop a pair that came before.")
@click.option("--unaligned", is_flag=True, help="Drop a pair whose words do not align.")
@click.option("--sum-reports", is_flag=True, help="Read reports, and write their sum.")
@options.detector
@options.jobs
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    rejected: Path | None,
    report: Path | None,
    sum_reports: bool,
    jobs: int,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
    **rules: Any,
) -> None:
    """Drop corpus rows that are in the wrong language.

    By default the reasons are source-copy, source-misalign, wrong-target, wrong-source and empty.
    --keep unknown-language admits languages that the detector does not know.
    """
    from zst.cli.streams import blocks_of, map_rows, write
    from zst.denoise.counts import Counts
    from zst.denoise.denoiser import Denoiser, Rules
    from zst.files import refuse_overwriting, whole_file
    from zst.lines import STDIN
    from zst.rows import Layout
    from zst.tabular import tabulate

    if sum_reports:
        if rejected or report:
            raise click.UsageError("--sum-reports writes to stdout only.")
        counts = Counts()
        for path in files or [STDIN]:
            counts.add_report(path)
        return write(tabulate(counts.table()).encode())
    layout = Layout(4, options.direction_of(src_lang, tgt_lang), skip_bad=skip_bad)
    refuse_overwriting([rejected, report], [*files, *rules["exclude"]])
    with ExitStack() as stack:
        report_file, rejected_file = (
            path and stack.enter_context(whole_file(path)) for path in (report, rejected)
        )
        denoiser = Denoiser(Rules(**rules))
        for checked in denoiser.settle(map_rows(denoiser.check, blocks_of(files), layout, jobs)):
            kept, dropped = denoiser.split(checked)
            write(kept)
            if rejected_file:
                rejected_file.write(dropped)
        if report_file:
            report_file.write(tabulate(denoiser.counts.table()).encode())
    for message in (*denoiser.counts.summaries(), *denoiser.counts.warnings()):
        logging.getLogger("zst").info("%s", message)
