"""Call functions in a child process, so that a drawing that crashes or hangs takes no Dask worker with it.

It is a plain subprocess, as Dask's workers may not use `multiprocessing`. It ends when its parent does.
"""

import contextlib
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
from importlib import import_module
from typing import Any

#: Seconds after which a child that is asked nothing ends, should its job have been killed.
LONGEST_IDLE = 600

_ENVIRONMENT = {
    # One core a child: Dask does the spreading.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # Keep page-sized buffers for the next page. With Dask's own setting, most time goes to page faults.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


class CrashError(Exception):
    """The child ended during a call."""


class OverdueError(CrashError):
    """The child was ended because a call took too long."""


class Child:
    """A process that runs the functions of one module, one call at a time."""

    def __init__(self, module: str) -> None:
        search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | search_path,
        )

    @property
    def alive(self) -> bool:
        """Whether it can take a call."""
        return self._process.poll() is None

    def call(self, function: str, *arguments: Any, seconds: float) -> Any:
        """Return what a function returns, or raise what it raises."""
        assert self._process.stdin and self._process.stdout
        started = time.monotonic()
        try:
            pickle.dump((function, arguments, seconds), self._process.stdin)
            self._process.stdin.flush()
            failed, outcome = pickle.load(self._process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            self.stop()
            raise OverdueError if time.monotonic() - started >= seconds else CrashError from None
        if failed:
            raise outcome
        return outcome

    def stop(self) -> None:
        """End it at once. Any thread may."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()  # type: ignore[union-attr]


def _serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator to act on
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no answer
    module = import_module(name)
    with open(os.devnull, "w") as nowhere, contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            # This timer runs outside the interpreter, so it also ends a call that hangs holding the GIL.
            faulthandler.dump_traceback_later(LONGEST_IDLE, file=nowhere, exit=True)
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
            try:
                answer = False, getattr(module, function)(*arguments)
            except Exception as error:
                answer = True, error
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1])
