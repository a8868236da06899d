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
import threading
import time
from importlib import import_module
from typing import IO, Any

#: Seconds after which a child that is asked nothing ends, should its job have been killed.
LONGEST_IDLE = 600
#: Seconds between a child's looks for its parent.
PARENT_INTERVAL = 0.5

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
_to_parent: list[IO[bytes]] = []


class CrashError(Exception):
    """The child ended during a call."""


class OverdueError(CrashError):
    """The child was ended because a call took too long."""


class FailureError(CrashError):
    """A call failed for a cause that may not be its input, such as a lack of memory."""


def failure_of(error: Exception) -> str:
    """Word an error that reading a file should not have raised."""
    if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # as OpenCV says it
        return "reading it ran out of memory"
    return f"symspot failed on it ({type(error).__name__}: {error})"


class Child:
    """A process that runs the functions of one module, one call at a time, in up to `memory` bytes."""

    def __init__(self, module: str, memory: int) -> None:
        #: What the last call last gave to `report_step`, and when.
        self.step: Any = None
        self.step_started = 0.0
        search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as it; it._serve({module!r}, {memory}, {os.getpid()})"],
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
        started, self.step = time.monotonic(), None
        try:
            pickle.dump((function, arguments, seconds), self._process.stdin)
            self._process.stdin.flush()
            kind, outcome = pickle.load(self._process.stdout)
            while kind == "step":
                self.step, self.step_started = outcome, time.monotonic()
                kind, outcome = pickle.load(self._process.stdout)
        except OSError, ValueError, EOFError, pickle.UnpicklingError:
            self.stop()
            raise OverdueError if time.monotonic() - started >= seconds else CrashError from None
        if kind == "error":
            raise outcome
        return outcome

    def stop(self) -> None:
        """End it at once. Any thread may."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()  # type: ignore[union-attr]


def _send(kind: str, value: Any) -> None:
    pickle.dump((kind, value), _to_parent[0])
    _to_parent[0].flush()


def report_step(step: Any) -> None:
    """In a child, say how far the call has got, in case it gets no further."""
    _send("step", step)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(PARENT_INTERVAL)
    os._exit(1)


def _serve(name: str, memory: int, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator to act on
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    if sys.platform == "linux":  # no other system enforces it
        import resource

        most = min({memory, *resource.getrlimit(resource.RLIMIT_DATA)} - {resource.RLIM_INFINITY})
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    _to_parent.append(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # what a library prints is no answer
    module = import_module(name)
    with open(os.devnull, "w") as nowhere, contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            # This timer runs outside the interpreter, so it also ends a call that hangs holding the GIL.
            faulthandler.dump_traceback_later(LONGEST_IDLE, file=nowhere, exit=True)
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
            try:
                answer = "result", getattr(module, function)(*arguments)
            except Exception as error:
                answer = "error", error
            _send(*answer)
            del arguments, answer
    os._exit(0)
