"""The command that shows symspot at work."""

from pathlib import Path
from typing import Annotated

import typer

from indexer.errors import UsageError
from symspot.commands.indexing import index
from symspot.commands.searching import search
from symspot.terminal import say

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it all.")] = Path("symspot-demo"),
) -> None:
    """Draw a small archive, index it and search it.

    \b
    Example:
      symspot demo
    """
    from symspot.demo.archive import draw_archive

    marker = folder / "symspot-demo"
    if folder.exists() and not marker.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; name a new or empty folder for the demo")
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    drawn = draw_archive(folder / "archive", folder / "examples")
    say(
        f"Drew {folder / 'archive'} with " + ", ".join(f"{count} of {path.name}" for path, count in drawn.items()) + "."
    )
    index(str(folder / "archive"), str(folder / "index"))
    search(str(folder / "index"), [str(path) for path in drawn], picture=folder / "hits.png")
