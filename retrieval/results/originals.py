"""The files that the pages of a commit were read from."""

import hashlib
from functools import cached_property
from weakref import WeakKeyDictionary

from indexer.locations import read
from indexer.store.manifest import Manifest, Record
from indexer.store.records import as_committed, read_records
from retrieval.results.pages import Pages

#: Hexadecimal digits of a file's SHA-256 that identify it.
DIGEST_LENGTH = 20


def digest_of(content: bytes) -> str:
    """Return what identifies a file, whatever its name."""
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


class Originals:
    """The drawings of one commit, as files."""

    def __init__(self, index: str, manifest: Manifest) -> None:
        self.index, self._manifest = index, manifest

    @cached_property
    def records(self) -> dict[str, Record]:
        """How each drawing was read."""
        return {
            record.drawing: record
            for entry in self._manifest.shards
            for record in as_committed(entry, read_records(self.index, entry)).values()
        }

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each drawing."""
        return {drawing: record.digest[:DIGEST_LENGTH] for drawing, record in self.records.items()}

    def content(self, drawing: str) -> bytes | None:
        """Return a drawing's file, if the archive is at hand and the file is as it was indexed."""
        archive = self._manifest.archive
        try:
            content = read(archive if self._is_archive(drawing) else f"{archive}/{drawing}")
        except OSError:
            return None
        return content if digest_of(content) == self.digests[drawing] else None

    def _is_archive(self, drawing: str) -> bool:
        return [*self.digests] == [drawing] and self._manifest.archive.endswith(f"/{drawing}")


#: Of the pages that come from an index. Those of `spot` have none.
ORIGINALS: WeakKeyDictionary[Pages, Originals] = WeakKeyDictionary()
