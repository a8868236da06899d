"""Work that a node does for a request. It can be stopped, and it decodes what was uploaded in another process."""

import atexit
import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from indexer.errors import DrawingError, SymspotError
from indexer.pipeline.isolation import Child, CrashError, failure_of

#: Uploads that are decoded at once, and the bytes and seconds that each may take.
DECODERS, DECODING_MEMORY, DECODING_SECONDS = 2, 2 << 30, 600
#: Seconds between looks at whether a request that waits for a decoder is still wanted.
LOOK_INTERVAL = 0.2


class StoppedError(Exception):
    """No one waits for the answer any more."""


class Supervision:
    """The work for one request, in however many threads."""

    def __init__(self) -> None:
        self.stopped = False
        self.decoders: set[Child] = set()

    def run[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function as part of this work."""
        outer = current.set(self)
        try:
            check_wanted()
            return function(*arguments)
        finally:
            current.reset(outer)

    def stop(self) -> None:
        """End the decoding at once, and the rest at its next `check_wanted`. Any thread may."""
        self.stopped = True
        with _lending:
            for child in self.decoders:
                child.stop()


#: The work that this thread is doing; None outside a node.
current: ContextVar[Supervision | None] = ContextVar("supervision", default=None)

_places, _lending = threading.Semaphore(DECODERS), threading.Lock()
_idle: list[Child] = []


@atexit.register
def _stop_idle() -> None:
    for child in _idle:
        child.stop()


def check_wanted() -> None:
    """Raise StoppedError if this thread's work was stopped."""
    if (work := current.get()) and work.stopped:
        raise StoppedError


@contextlib.contextmanager
def _decoder(work: Supervision) -> Iterator[Child]:
    while not _places.acquire(timeout=LOOK_INTERVAL):
        check_wanted()
    try:
        with _lending:
            child = _idle.pop() if _idle else None
            child = child if child and child.alive else Child("operator", DECODING_MEMORY)
            work.decoders.add(child)
        try:
            check_wanted()
            yield child
        finally:
            with _lending:
                work.decoders.remove(child)
                _idle.append(child)
    finally:
        _places.release()


def apart[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function that decodes a file. On a node that is done in a child, which a crash or a huge file may end."""
    if (work := current.get()) is None:
        return function(*arguments)
    with _decoder(work) as child:
        try:
            return child.call("call", function, *arguments, seconds=DECODING_SECONDS)
        except SymspotError:
            raise
        except CrashError:
            check_wanted()
            cause = "reading it crashed, or ran out of memory or time"
        except Exception as error:
            child.stop()
            cause = failure_of(error)
    raise DrawingError(f"{cause}; cut the symbol out, and send only that")
