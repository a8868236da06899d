"""Commands that count a legend and learn from decisions."""

import typer

commands = typer.Typer()
