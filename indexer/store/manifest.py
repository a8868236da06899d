"""The manifest names an index's shards. Creating the next numbered one is the commit."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from indexer.errors import StoreError
from indexer.locations import absolute, cause_of, exists, files_under, is_vacant, read, shown
from indexer.reading.archive import Skipped

FORMAT = 2
#: Raise it when the readers come to see a file otherwise. The next job then reads every drawing again.
READER = 1
#: An empty file that says the folder is an index.
MARKER = "symspot-index"

Index = str | os.PathLike[str]


class DamageError(StoreError):
    """A file of an index is missing or not as it was written."""


class Record(NamedTuple):
    """A drawing in a shard, and the file that it was read from."""

    drawing: str
    size: int
    stamp: str
    digest: str  #: SHA-256 of the file
    ocr: bool
    pages: int
    parts: int
    reader: int = 0  #: the READER that read it, or 0 if the next job is to read it again
    annotations: bool | None = None  #: whether mark-ups were read; None for a format that has none
    bad_pages: str = ""  #: the pages that could not be read, and why
    missing: str = ""  #: what the others lack


class Reading(NamedTuple):
    """How a job reads drawings."""

    ocr: bool = False
    annotations: bool = False

    def accepts(self, record: Record) -> bool:
        """Say whether reading a record's file again would give nothing new."""
        return record.reader == READER and record.ocr >= self.ocr and record.annotations in (None, self.annotations)


@dataclass(frozen=True)
class ShardEntry:
    """A shard, as the manifest lists it. The counts of drawings, pages and parts leave out what is deleted."""

    name: str
    checksum: str
    bytes: int
    drawings: int
    pages: int
    parts: int
    representatives: int
    #: Both go by the name that a drawing has in the shard. The second gives its name and stamp of today.
    deleted: list[str] = field(default_factory=list)
    moved: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    """One whole state of an index."""

    format: int = FORMAT
    commit: int = 0
    created: str = ""
    archive: str = ""
    ocr: bool = False
    annotations: bool = False
    exclude: list[str] = field(default_factory=list)
    shards: list[ShardEntry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    incomplete: list[Skipped] = field(default_factory=list)  #: drawings, and what their pages lack
    mounts: list[str] = field(default_factory=list)  #: of the archive
    dropped: list[str] = field(default_factory=list)  #: shards that may be removed, and that no later commit may name


def manifest_location(index: Index, commit: int) -> str:
    """Return where a commit is kept."""
    return f"{absolute(index)}/manifests/{commit:08}.json"


def last_commit(index: Index) -> int:
    """Return the number of the last commit, or 0."""
    try:
        names = files_under(f"{absolute(index)}/manifests")
    except OSError as error:
        raise StoreError(f"{shown(index)} cannot be read: {cause_of(error)}") from None
    return max((int(name[:-5]) for name in names if re.fullmatch(r"\d{8,}\.json", name)), default=0)


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def encode(manifest: Manifest) -> bytes:
    """Return a manifest as it is stored."""
    fields = asdict(manifest)
    return json.dumps(fields | {"checksum": _checksum(fields)}, indent=1).encode()


def _decode(index: Index, commit: int, content: bytes) -> Manifest:
    try:
        fields = dict(json.loads(content))
        if fields["format"] > FORMAT:
            raise StoreError(
                f"{shown(index)} has format {fields['format']}, and this symspot reads {FORMAT}; upgrade symspot"
            )
        if fields.pop("checksum") == _checksum(fields):
            fields["shards"] = [ShardEntry(**row) for row in fields["shards"]]
            for name in ("skipped", "incomplete"):
                fields[name] = [Skipped(*row) for row in fields.get(name, ())]
            return Manifest(**fields)
    except ValueError, KeyError, TypeError:
        pass
    raise DamageError(f"{shown(manifest_location(index, commit))} is damaged; run `symspot index` again")


def _why_no_commit(index: Index) -> str:
    if exists(f"{absolute(index)}/{MARKER}"):
        return "is not finished; wait for `symspot index`, or run it again"
    state = "does not exist" if is_vacant(absolute(index)) and not os.path.exists(index) else "is not an index"
    return f"{state}; make an index with `symspot index ARCHIVE INDEX`"


def read_manifest(index: Index) -> Manifest:
    """Return the last commit."""
    try:
        while commit := last_commit(index):
            try:
                return _decode(index, commit, read(manifest_location(index, commit)))
            except FileNotFoundError:
                if last_commit(index) == commit:
                    raise
        raise StoreError(f"{shown(index)} {_why_no_commit(index)}")
    except OSError as error:
        raise StoreError(f"{shown(index)} cannot be read: {cause_of(error)}") from None


def summarize(manifest: Manifest) -> dict[str, Any]:
    """Return what an index holds, as plain values."""
    totals = ("drawings", "pages", "parts", "representatives", "bytes")
    return {
        **{
            name: getattr(manifest, name)
            for name in ("archive", "created", "commit", "format", "ocr", "annotations", "exclude")
        },
        "shards": len(manifest.shards),
        **{name: sum(getattr(shard, name) for shard in manifest.shards) for name in totals},
        **{name: [row._asdict() for row in getattr(manifest, name)] for name in ("skipped", "incomplete")},
    }
