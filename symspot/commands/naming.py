"""Commands that compare isolated symbols with a library."""

import typer

commands = typer.Typer()
