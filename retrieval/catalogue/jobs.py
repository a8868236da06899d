"""An index's catalogue is updated in the background, by one job at a time, which anyone can follow or cancel."""

import logging
import threading
from dataclasses import dataclass

from indexer.errors import SymspotError, UsageError
from retrieval.catalogue.kept import NOT_BEGUN, Kept, index_of, keep, read_kept
from retrieval.catalogue.updating import MOST_TRIES, TRIES, is_due, updated
from retrieval.query.supervision import LOOK_INTERVAL, StoppedError, Supervision, check_wanted
from retrieval.snapshot import Snapshot

_log = logging.getLogger("symspot.node")


@dataclass(frozen=True)
class JobStatus:
    """How the last job on an index's catalogue is doing."""

    running: bool = False
    done: float = 0.0  #: the share of its work
    failure: str | None = None  #: why it ended with no catalogue


class _Job:
    def __init__(self, snapshot: Snapshot, kept: Kept, tries: int) -> None:
        self.status, self.work = JobStatus(running=True), Supervision()
        self.thread = threading.Thread(target=self._run, args=(snapshot, kept, tries), daemon=True)
        self.thread.start()

    def _report(self, done: float) -> None:
        self.status = JobStatus(True, done)

    def _run(self, snapshot: Snapshot, kept: Kept, tries: int) -> None:
        try:
            keep(snapshot, self.work.run(updated, snapshot, kept, tries, self._report))
            self.status = JobStatus(done=1.0)
        except StoppedError:
            self.status = JobStatus(failure="the catalogue was cancelled")
        except Exception as error:  # no request is waiting to be given it
            if not isinstance(error, SymspotError | OSError):
                _log.exception("The catalogue failed.")
            self.status = JobStatus(failure=f"the catalogue failed: {error}")


_jobs: dict[str, _Job] = {}
_starting = threading.Lock()


def catalogue_status(snapshot: Snapshot) -> JobStatus:
    """Say how far the update of the index's catalogue is."""
    return job.status if (job := _jobs.get(index_of(snapshot))) else JobStatus()


def update_catalogue(snapshot: Snapshot, tries: int = TRIES) -> JobStatus:
    """Begin to update the index's catalogue, if that is due and not under way. At most `tries` figures are tried."""
    if not 1 <= tries <= MOST_TRIES:
        raise UsageError(f"tries must be from 1 to {MOST_TRIES:,}, not {tries}")
    with _starting:
        if not catalogue_status(snapshot).running:
            if not is_due(snapshot, kept := read_kept(snapshot) or NOT_BEGUN, tries):
                return JobStatus(done=1.0)
            _jobs[index_of(snapshot)] = _Job(snapshot, kept, tries)
    return JobStatus(True, catalogue_status(snapshot).done)


def cancel_catalogue(snapshot: Snapshot) -> JobStatus:
    """Stop the update of the index's catalogue, which stays as it was."""
    if job := _jobs.get(index_of(snapshot)):
        job.work.stop()
    return catalogue_status(snapshot)


def wait_for_catalogue(snapshot: Snapshot, tries: int) -> None:
    """Return once the catalogue has had an update by this snapshot, or needs none."""
    for _ in ("the job under way", "our own"):
        if update_catalogue(snapshot, tries).running:
            job = _jobs[index_of(snapshot)]
            while job.status.running:
                check_wanted()
                job.thread.join(LOOK_INTERVAL)
            if job.status.failure:
                raise SymspotError(job.status.failure)
