"""Messages and progress, on standard error."""

import functools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

#: Seconds between lines of progress where there is no terminal.
LOG_INTERVAL = 30
COMPILING = "Compiling for this machine; that takes a minute or two, once."


def visible(text: str) -> str:
    """Spell out control characters, which a file name could otherwise send to the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(message: str) -> None:
    """Write one line for the user."""
    print(visible(message), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """Return "1 page" or "2 pages"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


@contextmanager
def progress_bar(title: str, noun: str = "drawing") -> Iterator[Callable[[int, int], None]]:
    """Give a function to report what is done and in all: to a bar on a terminal, or else as occasional lines."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        with Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_INTERVAL:
            last = time.monotonic()
            say(f"{title}: {done:,} of {counted(total, noun)}")

    yield log


@functools.cache
def announce_compiling() -> None:
    """Explain the pause, should numba find that the kernels are not in its cache."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say(COMPILING)

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
