from pathlib import Path

import click

from zst.cli import options


@click.command("detect", epilog=options.example("zst detect --langs de,en,fr --top 2 < system.de"))
@options.files
@options.count("-f", "--field", help="Read this tab-separated column, from 1.")
@click.option("--langs", metavar="A,B", help="Choose among these languages only.")
@options.count("--top", default=1, help="Write the N likeliest languages.")
@options.detector
@options.jobs
def command(
    files: tuple[Path, ...], field: int | None, langs: str | None, top: int, detector: str, jobs: int
) -> None:
    """Name the language of each line.

    Each line is written with its language and a confidence from 0 to 1. A line without letters is und.
    """
    from zst.cli.streams import blocks_of, write
    from zst.detect.detector import load_detector
    from zst.detect.identify import Identifier
    from zst.lines import Block
    from zst.parallel import ordered_map
    from zst.rows import field_of

    among = [options.LANGUAGE(code) for code in (langs or "").replace(",", " ").split()]
    if langs is not None and not among:
        raise click.UsageError("--langs needs language codes, such as de,en.")
    identifier = Identifier(load_detector(detector), among, top)

    def annotate(block: Block) -> memoryview:
        return identifier.annotate(block.lines, field_of(block, field - 1) if field else block.lines)

    for output in ordered_map(annotate, blocks_of(files), jobs):
        write(output)
