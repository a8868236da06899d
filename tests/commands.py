"""The command line in this process, which spares a test the seconds that a new one takes to start."""

from typer.testing import CliRunner

from symspot.cli import app


def run(*words):
    """Give `stdout` and `stderr`. What would be one line of error is raised."""
    result = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code in (0, 3), result.stderr
    return result
