"""The command that catalogues recurring shapes."""

import typer

commands = typer.Typer()
