"""Bring an index up to date with its archive, or compact it."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from indexer.errors import DrawingError, StoreError, UsageError
from indexer.locations import shown
from indexer.pipeline.draft import Draft, Held, read_draft, take_up_leftovers
from indexer.pipeline.packing import due_for_compaction
from indexer.pipeline.plan import Spread, UpdatePlan, make_plan, restamped
from indexer.pipeline.tasks import Job, code_digest
from indexer.pipeline.worker_pool import Progress, WorkerPool, in_threads
from indexer.reading.archive import File, Listing, Skipped, list_archive
from indexer.reading.ocr import check_ocr
from indexer.store.commits import commit, starting_point, writing
from indexer.store.manifest import Manifest, Reading, read_manifest, summarize
from indexer.store.shard_folders import stored_shards

#: Files that a worker is asked to look at. Several, as some may be deleted while the job runs.
SAMPLES = 8

Cluster = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Report:
    """What a job did, or in a dry run would do. Drawings are named by their paths within the archive."""

    commit: int  #: the index's last
    drawings: int  #: in that commit
    pages: int
    shards: int
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  #: the new name by the old
    deleted: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  #: files, folders and pages; a file keeps the entry it had
    read: int = 0  #: of the added and changed; the others were duplicates, or done by a job that was stopped
    compacted: int = 0  #: shards that were merged or rewritten
    other_files: int = 0  #: in the archive, but not drawings
    incomplete: list[Skipped] = field(default_factory=list)  #: drawings that lack something, such as a linked file
    excluded: list[str] = field(default_factory=list)  #: housekeeping folders, and what `exclude` names


def _totals(manifest: Manifest) -> Report:
    return Report(*map(summarize(manifest).__getitem__, ("commit", "drawings", "pages", "shards")))


class _Update:
    """One run of `symspot index`."""

    def __init__(self, job: Job, base: Manifest, archive: str, listing: Listing, spread: Spread) -> None:
        self._job, self._base, self._archive, self._listing = job, base, shown(archive), listing
        self._draft = read_draft(job.index, base)
        self._known = set(self._draft.drawings)
        self._resumed = take_up_leftovers(job.index, base, self._draft, listing.files, job.reading)
        self._plan: UpdatePlan = make_plan(listing, self._draft, base.mounts, job.reading, spread)
        if self._known and len(self._plan.deleted) == len(self._known) and base.archive != self._archive:
            raise UsageError(
                f"{shown(job.index)} is the index of {base.archive}, and {self._archive} has none of its "
                "drawings; name a new index"
            )

    def _skipped(self) -> list[Skipped]:
        """Return the files and folders that this job could not read, and the pages that no job could."""
        failed = [
            Skipped(drawing, reason + "; the index keeps what it read earlier" * (drawing in self._draft.drawings))
            for drawing, reason in self._plan.skipped
        ]
        return sorted(failed + self._draft.remarks("bad_pages"))

    def report(self, manifest: Manifest, compacted: int = 0) -> Report:
        """Say what the plan changes."""
        plan, failed = self._plan, {row.drawing for row in self._plan.skipped}
        read = {file.drawing for file in plan.reads} - failed
        new = {*read, *self._resumed, *(file.drawing for file, _ in plan.copies)} - failed
        stayed = self._known - plan.renamed.keys()
        return replace(
            _totals(manifest),
            added=sorted(new - stayed),
            changed=sorted(new & stayed),
            renamed=plan.renamed,
            deleted=plan.deleted,
            skipped=self._skipped(),
            incomplete=self._draft.remarks("missing"),
            excluded=self._listing.excluded,
            read=len(read),
            compacted=compacted,
            other_files=self._listing.other_files,
        )

    def _sort_copies(self) -> tuple[list[Held], list[File]]:
        """Return the duplicates whose originals were read as they were listed, and the files of the others."""
        files, copies, orphans = {file.drawing: file for file in self._listing.files}, [], []
        for file, original in self._plan.copies:
            if original in files and self._draft.is_current(files[original], self._job.reading):
                copies.append(restamped(self._draft.drawings[original], file.drawing, file.state))
            else:
                orphans.append(file)
        return copies, orphans

    def run(self, pool: WorkerPool, exclude: list[str], progress: Progress) -> Report:
        """Do the plan, and commit if anything is different."""
        plan, draft = self._plan, self._draft
        plan.skipped += pool.read(plan.reads, draft, progress)
        copies, orphans = self._sort_copies()
        plan.reads += orphans
        plan.skipped += pool.read(orphans, draft, progress)
        pool.rewrite(copies, draft)
        if not any(file.drawing in draft.drawings for file in self._listing.files):
            first = min(plan.skipped)
            raise DrawingError(f"{self._archive}: no drawing could be read; the first, {first.drawing}: {first.reason}")
        compacted = _compact(pool, draft, thorough=False)
        mounts = {*self._listing.mounts, *set(self._base.mounts).intersection(row.drawing for row in plan.skipped)}
        manifest = replace(
            self._base,
            archive=self._archive,
            ocr=self._job.reading.ocr,
            annotations=self._job.reading.annotations,
            exclude=exclude,
            shards=draft.shards(),
            skipped=self._skipped(),
            incomplete=draft.remarks("missing"),
            mounts=sorted(mounts),
        )
        return self.report(manifest if manifest == self._base else commit(self._job.index, manifest), compacted)


def _compact(pool: WorkerPool, draft: Draft, thorough: bool) -> int:
    due = due_for_compaction(draft, thorough)
    pool.rewrite(due, draft)
    return len({held.shard for held in due})


def build_index(
    archive: str,
    index: str,
    *,
    workers: int | None,
    cluster: Cluster,
    ocr: bool | None,
    annotations: bool | None,
    exclude: Sequence[str] | None,
    timeout: float | None,
    dry_run: bool,
    progress: Progress,
) -> Report:
    """Do the work that the archive's changes call for. The last commit stays searchable until the next is whole."""
    if timeout is not None and not 0 < timeout < 1e9:
        raise UsageError(f"the timeout must be a positive number of seconds, not {timeout}")
    base = starting_point(index)
    reading = Reading(base.ocr if ocr is None else ocr, base.annotations if annotations is None else annotations)
    exclude = base.exclude if exclude is None else [*filter(None, exclude)]
    listing = list_archive(archive, leave_out=index, exclude=exclude)
    samples = [file.location for file in listing.files[:: 1 + len(listing.files) // SAMPLES]]
    job = Job(uuid.uuid4().hex, index, samples, reading, timeout, code_digest())
    pool = WorkerPool(job, cluster, workers)
    if reading.ocr and cluster is None:
        check_ocr()
    if dry_run:
        return _Update(job, base, archive, listing, in_threads).report(base)
    with writing(index) as latest, pool:
        if latest.commit != base.commit:  # another job got in first, perhaps with a later listing
            listing = list_archive(archive, leave_out=index, exclude=exclude)
        return _Update(job, latest, archive, listing, pool.spread).run(pool, exclude, progress)


def compact_index(index: str, *, workers: int | None, cluster: Cluster) -> Report:
    """Merge small shards, and remove deleted drawings and leftovers. The archive is not needed."""
    read_manifest(index)  # nothing but an index is written to
    pool = WorkerPool(Job(uuid.uuid4().hex, index, [], Reading(), None, code_digest()), cluster, workers)
    with writing(index) as base, pool:
        draft = read_draft(index, base)
        if len(draft.entries) < len(base.shards) or not base.shards:
            raise StoreError(f"{shown(index)} is damaged; run `symspot index` first")
        compacted = _compact(pool, draft, thorough=True)
        if compacted or len(stored_shards(index)) > len(base.shards):
            base = commit(index, replace(base, shards=draft.shards()))
        return replace(_totals(base), compacted=compacted)
