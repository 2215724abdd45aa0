from pathlib import Path

import click

from zst.cli import options


@click.command("import", epilog=options.example("zst import google-t5/t5-small -o t5"))
@click.argument("name", metavar="NAME_OR_DIR")
@options.output
@click.option("-s", "--src-lang", type=options.LANGUAGE, help="Marian: its source, if it does not say.")
@click.option("-t", "--tgt-lang", type=options.LANGUAGE, help="Marian: its target, if it does not say.")
@click.option(
    "--name", "names", multiple=True, metavar="LANG=NAME", help="T5: one more language. Repeatable."
)
@click.option("--prompt", metavar="TEXT", help="T5: such as 'translate {src} to {tgt}:'.")
@click.option("--int8", is_flag=True, help="Store the weights in a quarter of the space.")
@options.overwrite
def command(
    name: str,
    output: Path,
    src_lang: str | None,
    tgt_lang: str | None,
    names: tuple[str, ...],
    prompt: str | None,
    int8: bool,
    overwrite: bool,
) -> None:
    """Turn a Hugging Face model into a model folder.

    It takes M2M100, NLLB, mBART, Marian and the T5 family, and runs no code from the checkpoint.
    """
    from zst.importing.checkpoint import import_model
    from zst.importing.naming import Hints

    hints = Hints(src_lang, tgt_lang, prompt, dict(options.by_language(names, "--name")))
    import_model(name, output, hints, int8, overwrite)
