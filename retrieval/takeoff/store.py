"""The take-offs of a node, in SQLite: each document, every edit of it, and the files of its examples."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from indexer.errors import StoreError, UsageError
from retrieval.results.json_files import checked
from retrieval.takeoff.document import VERSION, Document, Record
from retrieval.takeoff.edits import Change, ConflictError, apply_changes

DATABASE = "takeoffs.sqlite"
#: Seconds to wait for another writer.
PATIENCE = 30
#: Days from its last change for which a deleted take-off can be restored. It outlasts a colleague's holiday.
KEPT_DAYS = 30

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS takeoffs (id TEXT PRIMARY KEY, revision INTEGER, changed TEXT, document TEXT);
-- An edit is "done" while it can be undone, "undone" while it can be redone, and else "past".
CREATE TABLE IF NOT EXISTS edits (
    takeoff TEXT, id TEXT, revision INTEGER, editor TEXT, label TEXT, changes TEXT, state TEXT,
    PRIMARY KEY (takeoff, id));
CREATE INDEX IF NOT EXISTS edits_by_editor ON edits (takeoff, editor, state, revision);
CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, content BLOB);
-- What was last counted on each revision of a drawing.
CREATE TABLE IF NOT EXISTS counted (takeoff TEXT, drawing TEXT, digest TEXT, places TEXT,
    PRIMARY KEY (takeoff, drawing, digest));
PRAGMA user_version = {VERSION};
"""


class Request(Record):
    """A request that changes a take-off. It takes effect once, however often it is sent."""

    id: str
    editor: str  #: a tab or a program, which undoes only its own edits


@dataclass(frozen=True)
class State:
    """A take-off as one editor sees it."""

    revision: int
    document: dict[str, Any]  #: without its files
    undo: str | None  #: the label of the edit that can be undone
    redo: str | None


@dataclass(frozen=True)
class Summary:
    """A take-off in a list."""

    id: str
    changed: str
    name: str
    archived: bool
    deleted: bool
    symbols: list[str]
    decisions: int


def plain(document: Document) -> dict[str, Any]:
    """Return a document as the store keeps it."""
    return document.model_dump(mode="json", exclude={"files"}, exclude_none=True)


def _row(database: sqlite3.Connection, takeoff: str) -> tuple[int, dict[str, Any]]:
    """Return a take-off's revision and JSON. One that nobody has edited is empty, at revision 0."""
    row = database.execute("SELECT revision, document FROM takeoffs WHERE id = ?", [takeoff]).fetchone()
    return (0, plain(Document())) if row is None else (row[0], json.loads(row[1]))


def _next_step(database: sqlite3.Connection, takeoff: str, editor: str, redo: bool) -> Any:
    """Return the id, label and changes of the edit that is next to be undone or redone, if any."""
    return database.execute(
        "SELECT id, label, changes FROM edits WHERE takeoff = ? AND editor = ? AND state = ? "
        f"ORDER BY revision {'ASC' if redo else 'DESC'} LIMIT 1",
        [takeoff, editor, "undone" if redo else "done"],
    ).fetchone()


def _file(database: sqlite3.Connection, digest: str) -> bytes:
    if not (row := database.execute("SELECT content FROM files WHERE digest = ?", [digest]).fetchone()):
        raise UsageError("the file of an example is missing; add that example again")
    return bytes(row[0])


def _has(database: sqlite3.Connection, takeoff: str, request: Request) -> bool:
    return bool(database.execute("SELECT 1 FROM edits WHERE takeoff = ? AND id = ?", [takeoff, request.id]).fetchone())


def _write(
    database: sqlite3.Connection, takeoff: str, request: Request, label: str, changes: Sequence[Change], state: str
) -> None:
    """Nothing is written unless the whole edit holds."""
    revision, fields = _row(database, takeoff)
    made = json.dumps([change.model_dump() for change in apply_changes(fields, changes)])
    document = checked(fields, Document, "that cannot be saved")
    for digest in document.files_needed():
        _file(database, digest)
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    database.execute("REPLACE INTO takeoffs VALUES (?, ?, ?, ?)", [takeoff, revision + 1, now, json.dumps(fields)])
    edit = takeoff, request.id, revision + 1, request.editor, label, made, "past" if made == "[]" else state
    database.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)", edit)


def _erase_deleted(database: sqlite3.Connection) -> None:
    """Erase the take-offs that were deleted long ago, and the files that only their edits named."""
    before = (datetime.now(UTC) - timedelta(days=KEPT_DAYS)).isoformat()
    if gone := database.execute(
        "SELECT id FROM takeoffs WHERE changed < ? AND json_extract(document, '$.deleted')", [before]
    ).fetchall():
        for table, column in (("takeoffs", "id"), ("edits", "takeoff"), ("counted", "takeoff")):
            database.executemany(f"DELETE FROM {table} WHERE {column} = ?", gone)
        database.execute(
            "DELETE FROM files WHERE digest NOT IN (SELECT value FROM edits, json_tree(changes) WHERE key = 'file')"
        )


class Store:
    """It may be used from several threads at once. An edit is on the disk before its call returns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self.folder / DATABASE, timeout=PATIENCE, isolation_level=None)) as database:
                [[version]] = database.execute("PRAGMA user_version")
                if version > VERSION:
                    raise StoreError(f"the take-offs in {self.folder} were kept by a newer symspot; upgrade this one")
                if version == 0:
                    database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                database.execute("BEGIN IMMEDIATE")
                with database:
                    yield database
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"take-offs cannot be kept in {self.folder} ({error}); the node needs a state folder that it can write"
            ) from None

    def summaries(self) -> list[Summary]:
        """List the take-offs, the last changed first."""
        with self._transaction() as database:
            _erase_deleted(database)
            rows = database.execute("SELECT id, changed, document FROM takeoffs ORDER BY changed DESC").fetchall()
        summaries = []
        for key, changed, text in rows:
            one = Document.model_validate_json(text)
            names = [symbol.name for _, symbol in sorted(one.symbols.items())]
            summaries.append(Summary(key, changed, one.name, one.archived, one.deleted, names, len(one.decisions)))
        return summaries

    def revision(self, takeoff: str) -> int:
        """Return the number of edits that a take-off has had."""
        with self._transaction() as database:
            return (database.execute("SELECT revision FROM takeoffs WHERE id = ?", [takeoff]).fetchone() or [0])[0]

    def state(self, takeoff: str, editor: str) -> State:
        """Return a take-off, and what an editor can undo and redo."""
        with self._transaction() as database:
            undo, redo = (_next_step(database, takeoff, editor, redo) for redo in (False, True))
            return State(*_row(database, takeoff), undo and undo[1], redo and redo[1])

    def file(self, digest: str) -> bytes:
        """Return the file of an example."""
        with self._transaction() as database:
            return _file(database, digest)

    def document(self, takeoff: str) -> tuple[int, Document]:
        """Return a take-off's revision, and its document with the files."""
        with self._transaction() as database:
            revision, fields = _row(database, takeoff)
            document = Document.model_validate_json(json.dumps(fields))
            document.files = {digest: _file(database, digest) for digest in sorted(document.files_needed())}
        return revision, document

    def edit(
        self,
        takeoff: str,
        request: Request,
        label: str,
        prepare: Callable[[], tuple[Sequence[Change], Mapping[str, bytes]]],
    ) -> None:
        """Make the changes that `prepare` gives, with the files that they need. A repeat is not prepared again."""
        with self._transaction() as database:
            if _has(database, takeoff, request):
                return
        changes, files = prepare()
        with self._transaction() as database:
            if not _has(database, takeoff, request):
                database.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", files.items())
                _write(database, takeoff, request, label, changes, "done")
                database.execute(
                    "UPDATE edits SET state = 'past' WHERE takeoff = ? AND editor = ? AND state = 'undone'",
                    [takeoff, request.editor],
                )

    def step(self, takeoff: str, request: Request, redo: bool) -> None:
        """Undo an editor's last edit, or redo the last undone. One that others have built on is passed over."""
        with self._transaction() as database:
            if _has(database, takeoff, request) or not (row := _next_step(database, takeoff, request.editor, redo)):
                return
            edit, label, changes = row[0], row[1], [Change(**change) for change in json.loads(row[2])]
            changes = changes if redo else [change.undone() for change in reversed(changes)]
            try:
                _write(database, takeoff, request, label, changes, "past")
                state = "done" if redo else "undone"
            except ConflictError, UsageError:
                _write(database, takeoff, request, label, [], state := "past")
            database.execute("UPDATE edits SET state = ? WHERE takeoff = ? AND id = ?", [state, takeoff, edit])
        if state == "past":
            raise ConflictError(f"“{label}” stays as it is: someone else has worked on the same thing since")

    def counted_before(self, takeoff: str, counted: Mapping[str, Any], digests: Mapping[str, str]) -> dict[str, Any]:
        """Note what is counted on each drawing now. Return what was, on the revision before, where there is one."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT drawing, digest, places FROM counted WHERE takeoff = ? ORDER BY rowid", [takeoff]
            ).fetchall()
            known = {(drawing, digest): places for drawing, digest, places in rows}
            now = {(drawing, digests[drawing]): json.dumps(places) for drawing, places in counted.items()}
            now |= {key: "[]" for key in known if key not in now and digests.get(key[0]) == key[1]}
            database.executemany(
                "REPLACE INTO counted VALUES (?, ?, ?, ?)",
                [(takeoff, *key, places) for key, places in now.items() if known.get(key) != places],
            )
        return {
            drawing: json.loads(places) for drawing, digest, places in rows if digests.get(drawing, digest) != digest
        }
