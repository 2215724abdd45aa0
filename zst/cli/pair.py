import click

from zst.cli import options


@click.command("pair", epilog=options.example("zst pair train.en train.de fr=other.txt > rows.tsv"))
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--all", "all_directions", is_flag=True, help="Every ordered direction, as for a test set.")
def command(files: tuple[str, ...], all_directions: bool) -> None:
    """Make rows from line-aligned plain files.

    Rows go from the first file's language to each other one. A file's language is its extension, or is
    given as LANG=FILE. A tab in the text becomes a space.
    """
    from zst.cli.streams import write
    from zst.pairing import labelled_file, pair

    if len(files) < 2:
        raise click.UsageError("pair needs two or more files.")
    for rows in pair([labelled_file(argument) for argument in files], all_directions):
        write(rows)
