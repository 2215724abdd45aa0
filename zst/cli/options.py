"""Options that several commands share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from zst import languages
from zst.errors import ZstError
from zst.languages import Direction

PATH = click.Path(path_type=Path, readable=False)
POSITIVE = click.IntRange(1)


class _Language(click.ParamType):
    name = "lang"

    def convert(self, value: str, parameter: click.Parameter | None, context: click.Context | None) -> str:
        try:
            return languages.canonical(value)
        except ZstError as error:
            self.fail(str(error), parameter, context)


LANGUAGE = _Language()


def _default_jobs() -> int:
    from zst.parallel import cores

    return min(cores(), 8)


def example(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def count(*names: str, help: str, **settings: Any) -> Callable[..., Any]:
    """An option that takes a whole number from 1."""
    return click.option(*names, type=POSITIVE, metavar="N", help=help, **settings)


def direction_options(command: Callable[..., Any]) -> Callable[..., Any]:
    source = click.option(
        "-s", "--src-lang", type=LANGUAGE, help="Source language of input without language columns."
    )
    target = click.option("-t", "--tgt-lang", type=LANGUAGE, help="Target language of such input.")
    return source(target(command))


def by_language(values: Iterable[str], option: str) -> Iterator[tuple[str, str]]:
    """Values of the form LANG=TEXT."""
    for value in values:
        code, _, text = value.partition("=")
        if not text or not (language := languages.parse(code)):
            raise click.BadParameter(
                f"{value!r} is not a language code, then =, then a value.", param_hint=option
            )
        yield language, text


def direction_of(
    src_lang: str | None, tgt_lang: str | None, source_optional: bool = False
) -> Direction | None:
    if src_lang is None and tgt_lang is None:
        return None
    if tgt_lang is None or (src_lang is None and not source_optional):
        raise click.UsageError("-s and -t go together.")
    return Direction(src_lang or "", tgt_lang)


files = click.argument("files", nargs=-1, type=PATH)
jobs = count("-j", "--jobs", default=_default_jobs, help="Threads.  [default: the cores, up to 8]")
skip_bad = click.option("--skip-bad", is_flag=True, help="Count and skip malformed rows.")
device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="auto: CUDA if present."
)
detector = click.option(
    "--detector", type=click.Choice(["default", "langid"]), default="default", help="langid is the paper's."
)
mask_rule = click.option(
    "--mask-rule", type=click.Choice(["frequency", "seen"]), help="seen is the paper's.  [default: frequency]"
)
counts = click.option("--vocab", type=PATH, help="Mask by these counts, from build-vocab -m.")
plot = click.option("--plot", type=PATH, help="Draw it too, as PNG or SVG.")
model = click.option("-m", "--model", type=PATH, required=True, help="The model folder.")
output = click.option("-o", "--output", type=PATH, required=True, help="The model folder to write.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace a model that was made otherwise.")
hub = click.option("--supervised", "hub", type=LANGUAGE, help="Directions with this language are supervised.")
one_way = click.option("--one-way", is_flag=True, help="Do not learn rows backwards too.")
