"""Compare an archive with what the index holds, and decide the least work that makes them agree."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from indexer.locations import State, read_steady
from indexer.pipeline.draft import Draft, Held
from indexer.reading.archive import File, Listing, Skipped
from indexer.store.manifest import Reading
from indexer.store.shard_folders import digest_of

#: Works like `map`, in threads or on a cluster.
Spread = Callable[[Callable[[File], str], Sequence[File]], Iterable[str]]


@dataclass
class UpdatePlan:
    """The work of one job."""

    reads: list[File] = field(default_factory=list)
    copies: list[tuple[File, str]] = field(default_factory=list)  #: a file, and the drawing with the same content
    renamed: dict[str, str] = field(default_factory=dict)  #: the new name by the old
    deleted: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def content_digest(file: File) -> str:
    """Return the checksum of a file as it was listed. If there is none, the worker that reads it will say why."""
    try:
        content, state = read_steady(file.location)
    except OSError:
        return ""
    return digest_of(content) if state == file.state else ""


def _digests(fresh: Sequence[File], draft: Draft, spread: Spread) -> dict[str, str]:
    """Return checksums by name. A file whose size no other has is new, and is not opened for this."""
    sizes = Counter(file.state.size for file in fresh) + Counter(row.record.size for row in draft.drawings.values())
    doubtful = [file for file in fresh if sizes[file.state.size] > 1]
    found = spread(content_digest, doubtful) if doubtful else ()
    return {file.drawing: digest for file, digest in zip(doubtful, found, strict=True) if digest}


def restamped(held: Held, drawing: str, state: State) -> Held:
    """Return the same pages as those of another file."""
    return held._replace(record=held.record._replace(drawing=drawing, stamp=state.stamp))


def _out_of_sight(listing: Listing, mounts: Iterable[str]) -> list[Skipped]:
    lost = sorted(set(mounts) & set(listing.voids) - {row.drawing for row in listing.skipped})
    reason = "it was a mount or a link, and is now empty; its drawings are kept until it is removed"
    return listing.skipped + [Skipped(name, reason) for name in lost]


def make_plan(listing: Listing, draft: Draft, mounts: Iterable[str], reading: Reading, spread: Spread) -> UpdatePlan:
    """Apply renames and deletions to `draft`, and return what is left to do.

    A changed drawing stays as it was until its new pages are written. So does one that cannot be looked at.
    """
    plan, known = UpdatePlan(skipped=_out_of_sight(listing, mounts)), draft.drawings
    fresh = [file for file in listing.files if not draft.is_current(file, reading)]
    digests = _digests(fresh, draft, spread)
    usable = {name: held.record.digest for name, held in known.items() if reading.accepts(held.record)}
    different = []
    for file in fresh:
        if file.drawing in digests and digests[file.drawing] == usable.get(file.drawing):  # only touched
            known[file.drawing] = restamped(known[file.drawing], file.drawing, file.state)
        else:
            different.append(file)

    hidden = {row.drawing for row in plan.skipped}
    gone = {
        name
        for name in known.keys() - {file.drawing for file in listing.files}
        if hidden.isdisjoint([name, *map(str, PurePosixPath(name).parents)])
    }
    vacated = gone | {file.drawing for file in different}
    spare, holders, arrivals = defaultdict(list), {}, {}
    for name in sorted(usable, reverse=True):
        if name in vacated:
            spare[usable[name]].append(name)
        else:
            holders[usable[name]] = name
    for file in different:
        digest = digests.get(file.drawing, "")
        if spare[digest]:
            old = spare[digest].pop()
            arrivals[file.drawing], plan.renamed[old] = restamped(known[old], file.drawing, file.state), file.drawing
        elif digest in holders:
            plan.copies.append((file, holders[digest]))
        else:
            plan.reads.append(file)
        if digest:
            holders.setdefault(digest, file.drawing)

    plan.deleted = sorted(gone - plan.renamed.keys())
    for name in (*plan.deleted, *plan.renamed):
        del known[name]
    known.update(arrivals)
    return plan
