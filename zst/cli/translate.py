import logging
from pathlib import Path
from typing import Any

import click

from zst.cli import options

_COMPUTE_TYPES = click.Choice(
    ["auto", "int8", "int8_float16", "int8_bfloat16", "float16", "bfloat16", "float32"]
)


@click.command(
    "translate",
    epilog=options.example("zst pair --all test.en test.de test.fr | zst translate -m model --mask"),
)
@options.files
@options.model
@click.option("--mask", is_flag=True, help="Allow only the target language's pieces.")
@options.mask_rule
@options.counts
@click.option("--beam", type=click.IntRange(1, 500), metavar="N", help="Beam size.  [default: 5 if neural]")
@click.option("--nbest", type=click.IntRange(1, 500), metavar="N", help="N rows each, with rank and score.")
@click.option(
    "--length-penalty",
    type=click.FloatRange(0, 10),
    default=1.0,
    metavar="X",
    help="Divide scores by length^X.  [default: 1]",
)
@click.option("--keep-loops", is_flag=True, help="Do not redo a translation that repeats itself.")
@click.option("--pivot", type=options.LANGUAGE, help="Translate in two passes, through this language.")
@click.option(
    "--backend", type=click.Choice(["ctranslate2", "torch"]), help="[default: ctranslate2 if installed]"
)
@click.option(
    "--compute-type",
    type=_COMPUTE_TYPES,
    default="auto",
    metavar="TYPE",
    help="int8, float32, float16, ...; else the fastest.",
)
@options.device
@options.jobs
@options.direction_options
@options.skip_bad
def command(
    files: tuple[Path, ...],
    model: Path,
    mask: bool,
    mask_rule: str | None,
    vocab: Path | None,
    nbest: int | None,
    src_lang: str | None,
    tgt_lang: str | None,
    skip_bad: bool,
    **decoding: Any,
) -> None:
    """Translate rows, or plain text with -s and -t.

    The translation is inserted as column 5. --mask-rule and --vocab each imply --mask.
    """
    from zst.cli.streams import rows_of, write
    from zst.model_folder import open_model
    from zst.rows import Layout
    from zst.translate.decoding import Decoding
    from zst.translate.rows import translate_rows
    from zst.translate.translator import Translator
    from zst.vocab.vocabulary import read_vocabulary

    direction = options.direction_of(src_lang, tgt_lang)
    rule = mask_rule or ("frequency" if mask or vocab else None)
    translator = Translator(
        open_model(model),
        Decoding(rule, nbest=nbest or 1, **decoding),
        read_vocabulary(vocab) if vocab else None,
    )
    if direction:
        translator.resolve(direction)  # fail before any input is awaited
    for rows in rows_of(files, Layout(3, direction, plain=direction is not None, skip_bad=skip_bad)):
        write(translate_rows(translator, rows, ranked=nbest is not None))
    if translator.engine.unknown_characters:
        logging.getLogger("zst").warning(
            "the model does not know %d source characters, and did not translate them",
            translator.engine.unknown_characters,
        )
