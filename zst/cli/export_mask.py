from pathlib import Path

import click

from zst.cli import options


@click.command(
    "export-mask", epilog=options.example("zst export-mask -m model -t de --format vmap > vmap.txt")
)
@options.model
@click.option("-t", "--tgt-lang", type=options.LANGUAGE, required=True, help="The mask's language.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["vmap", "ids", "suppress-tokens"]),
    default="vmap",
    help="[default: vmap]",
)
@options.mask_rule
@options.counts
def command(model: Path, tgt_lang: str, form: str, mask_rule: str | None, vocab: Path | None) -> None:
    """Write one language's mask for another decoder.

    vmap is a CTranslate2 vocabulary map, ids lists the allowed ids a line each, and suppress-tokens is a JSON
    list of the others, for transformers' generate.
    """
    from zst.cli.streams import write
    from zst.model_folder import open_model
    from zst.translate.export_mask import export_mask
    from zst.vocab.vocabulary import read_vocabulary

    counts = read_vocabulary(vocab) if vocab else None
    write(export_mask(open_model(model), tgt_lang, form, mask_rule or "frequency", counts))
