"""The routes of the take-offs that a node keeps."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import fastapi
from fastapi import APIRouter, Depends, Path, Response

from retrieval.query import supervision
from retrieval.results.decisions import Decision
from retrieval.results.exports.files import Form, export_files
from retrieval.service import wire
from retrieval.service.errors import NodeError
from retrieval.service.server.api import USUAL_SECONDS
from retrieval.service.server.browsing import preview
from retrieval.service.server.following import Follower
from retrieval.snapshot import Snapshot
from retrieval.symbol import is_saved_symbol
from retrieval.takeoff import additions, tally
from retrieval.takeoff.counting import Takeoff
from retrieval.takeoff.document import Document, KeptExample, Record
from retrieval.takeoff.edits import Change, changes_between
from retrieval.takeoff.legend import Legend, split_legend
from retrieval.takeoff.review import review_of
from retrieval.takeoff.store import Request, State, Store, Summary, plain
from retrieval.uploads import Region, Upload

Id = Annotated[str, Path(pattern=r"^[0-9a-z]{6,40}$", description="Chosen by whoever makes the first edit.")]


class Edit(Request):
    """Changes that are made together or not at all."""

    label: str
    changes: list[Change]


class Addition(Request):
    """Whatever is given is added, in this order."""

    label: str
    legend: Legend | None = None
    split: Region | None = None  #: a legend that is drawn on a page
    files: tuple[Upload, ...] = ()
    into: str | None = None  #: the symbol that the examples are for; by default each is a new one
    unlike: bool = False  #: the examples of `legend` are counter-examples of that symbol
    under: str | None = None
    text: str | None = None
    decisions: tuple[Decision, ...] = ()
    threshold: float | None = None


class Learning(Request):
    """The symbols that are to learn from their decisions."""

    symbols: list[str]


class Export(Record):
    """`.symbol` is of one symbol."""

    form: Form | Literal[".takeoff", ".symbol"]
    symbol: str | None = None


class Files(Record):
    """The files of an export, by what each adds to its name."""

    files: dict[str, bytes]


class Pictures(Record):
    """PNG files. A saved symbol has one for each of its examples."""

    pictures: list[bytes]
    is_saved_symbol: bool


@dataclass(frozen=True)
class Outcome:
    """A take-off after a request."""

    state: State
    warnings: list[str] = field(default_factory=list)
    learned: tally.Difference | None = None


@dataclass(frozen=True)
class Version:
    """When this changes, the count may have."""

    revision: int
    commit: int
    created: str


def _add(snapshot: Snapshot, document: Document, addition: Addition) -> list[str]:
    warnings = []
    if addition.legend is not None:
        warnings += additions.add_legend(snapshot, document, addition.legend, addition.into, addition.unlike)
    if addition.split is not None:
        warnings += additions.add_legend(snapshot, document, split_legend(snapshot, addition.split))
    warnings += additions.add_files(snapshot, document, addition.files, addition.into)
    document.under, document.text = addition.under or document.under, addition.text or document.text
    if addition.decisions or addition.threshold is not None:
        warnings += additions.add_decisions(snapshot, document, addition.decisions, addition.threshold)
    return warnings


def _editing_routes(router: APIRouter, follower: Follower, store: Store) -> None:
    def change(takeoff: str, request: Request, label: str, act: Callable[[Document], list[str]]) -> Outcome:
        warnings = []

        def prepare() -> tuple[list[Change], dict[str, bytes]]:
            _, document = store.document(takeoff)
            before = plain(document)
            warnings.extend(act(document))
            return [*changes_between(before, plain(document))], document.files

        store.edit(takeoff, request, label, prepare)
        return Outcome(store.state(takeoff, request.editor), warnings)

    @router.post("/{takeoff}/edit")
    def edit_takeoff(takeoff: Id, edit: Edit) -> Outcome:
        """Change a take-off. If a value is no longer what the sender saw, nothing changes, and the status is 409."""
        store.edit(takeoff, edit, edit.label, lambda: (edit.changes, {}))
        return Outcome(store.state(takeoff, edit.editor))

    @router.post("/{takeoff}/add")
    def add_to_takeoff(takeoff: Id, addition: Addition) -> Outcome:
        """Add examples, a drawn legend, saved take-offs or decisions, as one edit."""
        return change(takeoff, addition, addition.label, lambda document: _add(follower.snapshot(), document, addition))

    @router.post("/{takeoff}/learn")
    def teach_takeoff(takeoff: Id, learning: Learning) -> Outcome:
        """Learn from the decisions, as one edit, and say what that adds to the count and takes from it."""
        snapshot, counts = follower.snapshot(), []

        def teach(document: Document) -> list[str]:
            counts.append(tally.counted_in(review_of(snapshot, document)))
            warnings = additions.teach(snapshot, document, learning.symbols)
            counts.append(tally.counted_in(review_of(snapshot, document)))
            return warnings

        outcome = change(takeoff, learning, "Learn", teach)
        return replace(outcome, learned=tally.difference(*counts) if counts else None)

    @router.post("/{takeoff}/undo")
    def undo_edit(takeoff: Id, request: Request) -> Outcome:
        """Take back the editor's last edit."""
        store.step(takeoff, request, redo=False)
        return Outcome(store.state(takeoff, request.editor))

    @router.post("/{takeoff}/redo")
    def redo_edit(takeoff: Id, request: Request) -> Outcome:
        """Make again the edit that the editor last took back."""
        store.step(takeoff, request, redo=True)
        return Outcome(store.state(takeoff, request.editor))


def _reading_routes(router: APIRouter, follower: Follower, store: Store) -> None:
    @router.get("")
    def list_takeoffs() -> list[Summary]:
        """List the take-offs, the last changed first."""
        return store.summaries()

    @router.get("/{takeoff}")
    def read_takeoff(takeoff: Id, editor: str = "") -> State:
        """Give a take-off's document. One that nobody has edited is empty, at revision 0."""
        return store.state(takeoff, editor)

    @router.get("/{takeoff}/version")
    def takeoff_version(takeoff: Id) -> Version:
        """Give the take-off's revision and the index's commit."""
        manifest = follower.snapshot().manifest
        return Version(store.revision(takeoff), manifest.commit, manifest.created)

    @router.post("/{takeoff}/count")
    def count_takeoff(takeoff: Id, response: Response, to_end: bool = True) -> tally.Tally:
        """Count a take-off on the newest commit. Without `to_end`, each request searches one more batch of pages."""
        snapshot = follower.snapshot()
        response.headers[wire.COMMIT_HEADER] = str(snapshot.commit)
        return tally.tally_of(snapshot, store, takeoff, to_end)

    @router.post("/{takeoff}/piles")
    def pile_takeoff(takeoff: Id) -> list[list[str]]:
        """Group the undecided items that look alike. A pile is of one symbol, and all counted or all not."""
        snapshot = follower.snapshot()
        return tally.piles_of(snapshot, review_of(snapshot, store.document(takeoff)[1]))

    @router.post("/{takeoff}/pictures")
    def example_pictures(takeoff: Id, example: KeptExample) -> Pictures:
        """Draw one of a take-off's examples."""
        from retrieval.results.symbol_file import read_symbol_file

        given = Upload(example.name, store.file(example.file), example.erase)
        saved = is_saved_symbol(given.content)
        shown = [Upload("", one.png) for one in read_symbol_file(given.content).examples] if saved else [given]
        return Pictures(pictures=[preview(follower.snapshot(), one, True) for one in shown], is_saved_symbol=saved)

    @router.post("/{takeoff}/export")
    def export_takeoff(takeoff: Id, export: Export) -> Files:
        """Give what a take-off counts on the newest commit, the take-off itself, or one symbol with its decisions."""
        snapshot, (_, document) = follower.snapshot(), store.document(takeoff)
        if export.form == ".takeoff":
            return Files(files={"": document.content()})
        if export.form == ".symbol":
            additions.teach(snapshot, document, [key := export.symbol or ""])
            return Files(files={"": document.upload_of(document.symbols[key].examples[0]).content})
        result = Takeoff.of(document, review_of(snapshot, document))
        return Files(files=export_files(result.hits, export.form, result.zones, result.export_warnings()))


async def _supervise(request: fastapi.Request) -> AsyncIterator[None]:
    """Have a request's uploads decoded apart, and stop its work when the client leaves or its time is up."""
    supervision.current.set(work := supervision.Supervision())
    await request.body()

    async def watch() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(request.receive(), USUAL_SECONDS)  # only the end can follow the body
        work.stop()

    watching = asyncio.create_task(watch())
    try:
        yield
    except supervision.StoppedError:
        raise NodeError(f"the node gave up after {USUAL_SECONDS:g} s; count fewer symbols or drawings") from None
    finally:
        watching.cancel()


def takeoff_routes(follower: Follower, store: Store) -> APIRouter:
    """Return the routes under /takeoffs."""
    router = APIRouter(prefix="/takeoffs", dependencies=[Depends(_supervise)])
    _reading_routes(router, follower, store)
    _editing_routes(router, follower, store)
    return router
