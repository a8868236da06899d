"""The command line. Results go to standard output, all else to standard error."""

import os
import signal
import sys
from typing import Annotated

import typer

from indexer.errors import SymspotError, UsageError
from symspot.commands import counting, demo, indexing, naming, searching, serving, shapes
from symspot.commands.arguments import FAILED, WRONG_USAGE
from symspot.terminal import say

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for group in (demo, indexing, searching, counting, naming, shapes, serving):
    app.add_typer(group.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"symspot {version('symspot')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Find every instance of a symbol in an archive of technical drawings, from one example.

    \b
    Examples:
      symspot demo
      symspot index drawings/ drawings.idx
      symspot search drawings.idx valve.png --picture hits.png

    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some drawings were skipped.
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Run the command line, and turn each expected failure into one line and an exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are tiny
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that workers and drafts are cleared
    try:
        status = app(prog_name="symspot", standalone_mode=False)
    except typer.TyperException as error:
        say(f"symspot: {error.format_message()} See `symspot --help`.")
        status = WRONG_USAGE
    except (SymspotError, OSError) as error:
        say(f"symspot: {error}")
        status = WRONG_USAGE if isinstance(error, UsageError) else FAILED
    sys.exit(status)
