"""What an index holds while a job changes it: shards, and for each drawing where it is."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.reading.archive import File, Skipped
from indexer.store.manifest import DamageError, Manifest, Reading, Record, ShardEntry
from indexer.store.records import as_committed, read_records, revised
from indexer.store.shard_folders import find_damage, finished_shard, noted_damage, stored_shards
from indexer.store.verifying import READING_THREADS


class Held(NamedTuple):
    """A drawing's pages in a shard."""

    shard: str
    stored_as: str  #: the drawing's name there
    record: Record  #: with its name and stamp of today


@dataclass
class Draft:
    """The state that a job will commit."""

    entries: dict[str, ShardEntry] = field(default_factory=dict)
    written: dict[str, list[Record]] = field(default_factory=dict)  #: by shard, deleted drawings included
    drawings: dict[str, Held] = field(default_factory=dict)

    def add_shard(self, entry: ShardEntry, written: list[Record], only: set[str] | None = None) -> None:
        """Take a shard's drawings, or some, in place of any that have their names."""
        self.entries[entry.name], self.written[entry.name] = entry, written
        for stored_as, record in as_committed(entry, written).items():
            if only is None or record.drawing in only:
                self.drawings[record.drawing] = Held(entry.name, stored_as, record)

    def is_current(self, file: File, reading: Reading) -> bool:
        """Say whether a file is known to be as it was read."""
        return file.drawing in self.drawings and _describes(self.drawings[file.drawing].record, file, reading)

    def remarks(self, column: str) -> list[Skipped]:
        """Return the drawings whose records have some text in a column, with that text."""
        return sorted(
            Skipped(name, text) for name, held in self.drawings.items() if (text := getattr(held.record, column))
        )

    def by_shard(self) -> dict[str, list[Held]]:
        """Return the drawings of each shard that still has some."""
        grouped = defaultdict(list)
        for held in self.drawings.values():
            grouped[held.shard].append(held)
        return grouped

    def shards(self) -> list[ShardEntry]:
        """Return the entries for a manifest, in order of their first drawings."""
        return [
            revised(self.entries[name], self.written[name], {held.stored_as: held.record for held in present})
            for name, present in sorted(self.by_shard().items(), key=lambda pair: self.written[pair[0]][0])
        ]


def _describes(record: Record, file: File, reading: Reading) -> bool:
    return (record.size, record.stamp) == file.state and bool(record.stamp) and reading.accepts(record)


def _records_unless_damaged(index: str, entry: ShardEntry, suspect: bool) -> list[Record] | None:
    try:
        return None if suspect and find_damage(index, entry) else read_records(index, entry)
    except DamageError:
        return None


def read_draft(index: str, manifest: Manifest) -> Draft:
    """Return what a commit holds. A damaged shard is left out, so that its drawings are read again."""
    draft, sizes, noted = Draft(), stored_shards(index), noted_damage(index)

    def records_of(entry: ShardEntry) -> list[Record] | None:
        return _records_unless_damaged(index, entry, entry.name in noted or sizes.get(entry.name) != entry.bytes)

    with ThreadPoolExecutor(READING_THREADS) as threads:
        for entry, written in zip(manifest.shards, threads.map(records_of, manifest.shards), strict=True):
            if written is not None:
                draft.add_shard(entry, written)
    return draft


def take_up_leftovers(
    index: str, manifest: Manifest, draft: Draft, files: Iterable[File], reading: Reading
) -> list[str]:
    """Use the shards that a stopped job finished, where they hold files as they are now. Return those files."""
    wanted, taken = {file.drawing: file for file in files if not draft.is_current(file, reading)}, []
    for name in sorted(stored_shards(index).keys() - {entry.name for entry in manifest.shards} - {*manifest.dropped}):
        entry = finished_shard(index, name)
        written = (entry and _records_unless_damaged(index, entry, suspect=False)) or []
        useful = {
            row.drawing for row in written if row.drawing in wanted and _describes(row, wanted[row.drawing], reading)
        }
        if entry and useful and not find_damage(index, entry):
            draft.add_shard(entry, written, only=useful)
            taken += [wanted.pop(drawing).drawing for drawing in useful]
    return taken
