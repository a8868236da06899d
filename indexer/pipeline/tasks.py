"""What Dask workers run. Each task writes whole shards through a child process, and returns only their summaries."""

import contextlib
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.cache_folder import cache_folder, source_digest
from indexer.errors import ClusterError, UsageError
from indexer.locations import cause_of, shown, state_of
from indexer.pipeline.draft import Held
from indexer.pipeline.isolation import Child, CrashError, FailureError, OverdueError
from indexer.pipeline.packing import is_full
from indexer.reading.archive import File, Skipped
from indexer.reading.ocr import check_ocr
from indexer.store.manifest import MARKER, Reading, Record, ShardEntry

#: Seconds that a drawing may take by default: so many, and so many for each megabyte; more with OCR.
#: An A4 page takes under a second, and 400 megapixels under a minute.
DRAWING_SECONDS, MEGABYTE_SECONDS, OCR_FACTOR = 300, 60, 10
#: Seconds to compile the kernels, or to write a shard.
LONGEST_STEP = 3600
#: Pages of one drawing that may crash or hang. Each costs another pass, so with one more all of it is skipped.
MOST_GIVEN_UP = 3
#: Bytes of a machine's or container's memory that a child leaves to its worker. Past a container's limit,
#: Kubernetes kills the worker too, and no drawing could be blamed.
WORKER_RESERVE = 400 << 20
SHARD_BUILDER = "indexer.pipeline.shard_builder"

#: A new shard and its drawings.
Written = tuple[ShardEntry, list[Record]]


@dataclass(frozen=True)
class Job:
    """What all tasks of one run share."""

    name: str  #: unique; also the topic of its progress events
    index: str
    samples: list[str]  #: a few files of the archive, of which a worker must see one
    reading: Reading
    timeout: float | None  #: seconds for one drawing, if not the default
    code: str  #: the coordinator's `code_digest`


_lock = threading.Lock()
_children: dict[str, list[Child]] = defaultdict(list)
_idle: dict[str, list[Child]] = defaultdict(list)
_ended: set[str] = set()


def code_digest() -> str:
    """Return a hash of all the code that shards depend on."""
    return source_digest(SHARD_BUILDER)


def compiled_marker() -> Path:
    """Return the file that says that this machine has the kernels for indexing."""
    return cache_folder() / f"compiled-{source_digest('indexer.store.shard')}"


def _why_unseen(location: str) -> str:
    try:
        state_of(location)
    except OSError as error:
        return cause_of(error)
    except UsageError as error:
        return str(error)
    return ""


def check_worker(job: Job) -> None:
    """Refuse to work with other code than the coordinator's, or without a view of its files."""
    if job.code != code_digest():
        raise ClusterError("a worker has another version of symspot; install the same one everywhere")
    if job.reading.ocr:
        check_ocr()
    for locations in ([f"{job.index}/{MARKER}"], job.samples):
        if locations and all(map(_why_unseen, locations)):
            raise ClusterError(
                f"a worker cannot see {shown(locations[0])} ({_why_unseen(locations[0])}); "
                "give every worker the same mounts or credentials"
            )


def end_job(name: str) -> None:
    """Stop a job's children on this worker, busy or not."""
    with _lock:
        _ended.add(name)
        _idle.pop(name, None)
        children = _children.pop(name, [])
    for child in children:
        child.stop()


@contextlib.contextmanager
def _child(job: Job) -> Iterator[Child]:
    """Lend a child that has gathered nothing. Starting one takes a second, so it serves the next task too."""
    from distributed.system import MEMORY_LIMIT

    with _lock:
        if job.name in _ended:
            raise ClusterError("the job has ended")
        child = _idle[job.name].pop() if _idle[job.name] else None
        if child is None or not child.alive:
            child = Child(SHARD_BUILDER, MEMORY_LIMIT - WORKER_RESERVE)
            _children[job.name].append(child)
    try:
        child.call("load_kernels", seconds=LONGEST_STEP)
        yield child
    except BaseException:
        child.stop()
        raise
    with _lock:
        _idle[job.name].append(child)


def _time_limit(job: Job, file: File) -> float:
    return job.timeout or (DRAWING_SECONDS + MEGABYTE_SECONDS * file.state.size / 1e6) * (
        OCR_FACTOR if job.reading.ocr else 1
    )


class _Batch:
    """Files on their way into shards."""

    def __init__(self, job: Job, worker: Any) -> None:
        self.job, self.worker = job, worker
        self.written: list[Written] = []
        self.skipped: dict[str, Skipped] = {}
        self.given_up: dict[File, dict[int, str]] = defaultdict(dict)  #: pages, and why
        self.crashes: Counter[tuple[File, int | None] | None] = Counter()
        self.under_way: tuple[File, Child] | None = None

    def fill_shard(self, files: Sequence[File]) -> int:
        """Read files until a shard is full, write it, and return how many that took."""
        records: list[Record] = []
        taken = 0
        with _child(self.job) as child:
            while taken < len(files) and not is_full(len(records), sum(record.parts for record in records)):
                file, taken = files[taken], taken + 1
                if file.drawing not in self.skipped:
                    self.under_way, seconds = (file, child), _time_limit(self.job, file)
                    outcome = child.call("gather", file, self.job.reading, self.given_up[file], seconds=seconds)
                    self.under_way = None
                    if isinstance(outcome, Skipped):
                        self.skipped[file.drawing] = outcome
                    else:
                        records.append(outcome)
                self.worker.log_event(self.job.name, file.drawing)
            if records:
                self.written.append(child.call("write", self.job.index, seconds=LONGEST_STEP))
        return taken

    def blame(self, error: CrashError) -> File | None:
        """Note a crash, and return the file that was being read. Once may be chance; twice gives up the page."""
        if self.under_way is None:
            self.crashes[None] += 1
            if self.crashes[None] > 1:
                raise ClusterError("a worker died twice between drawings, likely short of memory; try fewer --workers")
            return None
        (file, child), self.under_way = self.under_way, None
        self.crashes[file, child.step] += 1
        if isinstance(error, OverdueError):
            limit = _time_limit(self.job, file)
            one_page = time.monotonic() - child.step_started > limit / 2
            self._give_up(file, child.step if one_page else None, f"it took over {limit:g} s; --timeout allows more")
        elif isinstance(error, FailureError):
            self._give_up(file, child.step, str(error))
        elif self.crashes[file, child.step] > 1:
            self._give_up(file, child.step, "it crashed its worker twice, or ran out of memory")
        return file

    def _give_up(self, file: File, page: int | None, reason: str) -> None:
        if page is None or len(self.given_up[file]) >= MOST_GIVEN_UP:
            self.skipped[file.drawing] = Skipped(file.drawing, reason)
        else:
            self.given_up[file][page] = reason


def index_files(job: Job, files: Sequence[File]) -> tuple[list[Written], list[Skipped]]:
    """Read drawings into new shards."""
    from distributed import get_worker

    check_worker(job)
    batch, runs = _Batch(job, get_worker()), [files]
    while runs:
        run = runs.pop()
        try:
            runs += filter(None, [run[batch.fill_shard(run) :]])
        except CrashError as error:
            # What was gathered is lost. It becomes a run of its own, so that no later crash costs it again.
            file = batch.blame(error)
            cut = run.index(file) if file else 0
            runs += filter(None, [run[cut:], run[:cut]])
    return batch.written, list(batch.skipped.values())


def rewrite(job: Job, drawings: Sequence[Held], entries: dict[str, ShardEntry]) -> tuple[list[Written], list[Skipped]]:
    """Copy drawings from their shards into a new one."""
    check_worker(job)
    for _ in range(2):
        with contextlib.suppress(CrashError), _child(job) as child:
            return [child.call("rewrite", job.index, drawings, entries, seconds=LONGEST_STEP)], []
    raise ClusterError("a worker died twice while merging shards, likely short of memory; try fewer --workers")
