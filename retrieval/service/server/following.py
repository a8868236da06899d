"""Keep a node on the newest commit of its index."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from indexer.locations import State, state_of
from indexer.store.manifest import last_commit, manifest_location
from retrieval.service.errors import StaleError
from retrieval.snapshot import Snapshot

#: Seconds between looks for a new commit.
POLL_INTERVAL = 2.0
#: Seconds for which the commit before stays. After that, what was deleted can be seen no more.
KEPT_SECONDS = 600.0

_log = logging.getLogger("symspot.node")


class Follower:
    """The newest commit, and for some minutes the one before, whose hits people may still be reviewing.

    A commit is opened in full before any request sees it, and a request holds one snapshot throughout.
    """

    def __init__(self, index: str, open_last: Callable[[], Snapshot]) -> None:
        self._index, self._open_last = index, open_last
        self._seen, self._held, self._changed = self._last(), [open_last()], time.monotonic()
        #: Why the last look at the index failed, if it did.
        self.trouble: str | None = None

    def snapshot(self, commit: int | None = None) -> Snapshot:
        """Return a commit; by default the newest."""
        for snapshot in self._held:
            if commit in (None, snapshot.commit):
                return snapshot
        raise StaleError(f"the index has changed since commit {commit}; search again")

    def _last(self) -> tuple[int, State | None]:
        """Return what tells the last commit from any other. An index that is built again has the same numbers."""
        commit = last_commit(self._index)
        return commit, state_of(manifest_location(self._index, commit)) if commit else None

    def _look(self) -> None:
        if time.monotonic() - self._changed > KEPT_SECONDS:
            self._held = self._held[:1]
        try:
            if (last := self._last()) != self._seen:
                newest = self._open_last()
                before = [snapshot for snapshot in self._held if snapshot.commit < newest.commit]
                self._seen, self._held, self._changed = last, [newest, *before[:1]], time.monotonic()
                _log.info("Serving commit %d.", newest.commit)
            self.trouble = None
        except Exception as error:  # whatever is wrong with the index now, the commit in hand still answers
            if str(error) != self.trouble:
                _log.warning("Staying on commit %d: %s", self._held[0].commit, error)
            self.trouble = str(error)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Look for commits in the background."""
        stopped = threading.Event()

        def poll() -> None:
            while not stopped.wait(POLL_INTERVAL):
                self._look()

        threading.Thread(target=poll, name="symspot-follower", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()
