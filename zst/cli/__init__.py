"""The `zst` command. This is the one place that turns errors into exit statuses."""

import importlib
import logging
import os
import sys

import click

from zst import __version__
from zst.errors import Terminated, ZstError

COMMANDS = (
    "pair",
    "detect",
    "denoise",
    "build-vocab",
    "train",
    "translate",
    "score-otr",
    "analyze",
    "import",
    "export-mask",
    "align",
    "build-lm",
    "score-lm",
    "train-smt",
)


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        return importlib.import_module(f"zst.cli.{name.replace('-', '_')}").command

    def invoke(self, context: click.Context) -> None:
        try:
            super().invoke(context)
            sys.stdout.flush()
        except ZstError as error:
            _fail(context, str(error))
        except BrokenPipeError:
            _leave(141)
        except KeyboardInterrupt:
            _leave(130)
        except Terminated as stop:
            _leave(128 + stop.signal_number)
        except OSError as error:
            _fail(
                context,
                f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error),
            )
        except MemoryError:
            _fail(context, "out of memory.")


def _fail(context: click.Context, message: str) -> None:
    click.echo(f"zst {context.invoked_subcommand}: {message}", err=True)
    _leave(1)


def _leave(status: int) -> None:
    """Exit without another try at writing to a pipe or a disk that has failed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExample:\n  zst score-otr -s fr -t de < system.de",
)
@click.version_option(__version__, prog_name="zst")
@click.pass_context
def zst(context: click.Context) -> None:
    """Measure, prevent and mask off-target translation.

    Commands pass TSV rows: src_lang, tgt_lang, src, ref, hyp.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(f"zst {context.invoked_subcommand}: %(message)s"))
    logger = logging.getLogger("zst")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would spin at start-up
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # torch's spin for long, on a core that make -j needs
    zst(prog_name="zst")
