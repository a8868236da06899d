"""The command that runs a retrieval node."""

import typer

commands = typer.Typer()
