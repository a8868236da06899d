"""A take-off as one document: all that a person chose and decided, and nothing that the matcher can find again."""

import itertools
import os
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from indexer.errors import UsageError
from indexer.reading.page import Box, check_box
from retrieval.options import ACCEPTED, Options, Sameness
from retrieval.query.example_files import Named
from retrieval.results.json_files import checked, parse_json
from retrieval.results.originals import digest_of
from retrieval.results.pages import Pages
from retrieval.results.rendering import encode_png
from retrieval.results.saving import check_destination
from retrieval.results.zones import Zone, corners_of
from retrieval.takeoff.legend import Area, Legend
from retrieval.uploads import Region, Stroke, Upload, picture_of, resolve

TAKEOFF_SUFFIX = ".takeoff"
FORMAT = "symspot take-off"
#: It rises with every change to the layout.
VERSION = 1
#: Examples. The largest legends of a trade have three or four hundred.
MOST_EXAMPLES = 2000

_Positive = Annotated[float, Field(gt=0)]
_serials = itertools.count()


def new_key() -> str:
    """Return an id that sorts after earlier ones."""
    return f"{time.time_ns() // 10**6:011x}-{next(_serials):06x}-{secrets.token_hex(2)}"


class Record(BaseModel):
    """JSON with bytes in base64, and no unknown keys."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class KeptExample(Record):
    """A picture or a saved symbol. One that was boxed on a page is a copy, and so outlives its drawing."""

    name: str
    file: str  #: a key of the document's `files`
    erase: list[Stroke] = []
    zoom: tuple[_Positive, _Positive] | None = None  #: pixels to one unit of the page that it was cut from
    place: Area | None = None  #: where it was cut from


class KeptSymbol(Record):
    """One thing to count."""

    name: str
    examples: list[KeptExample] = Field(min_length=1)
    unlike: list[KeptExample] = []  #: counter-examples
    threshold: float = Field(default=ACCEPTED, ge=0, le=1)
    lettering: Sameness = "any"
    colour: Sameness = "any"


class KeptDecision(Record):
    """A symbol is at a place, or is not."""

    symbol: str  #: its id
    drawing: str
    page: int = Field(ge=1)
    box: Box
    accepted: bool
    #: It was made on a hit, or marked by hand where there was none, or read from a file of decisions.
    origin: Literal["hit", "hand", "file"] = "hit"
    digest: str | None = None  #: of the drawing's file as it was then


class Document(Record):
    """The content of a `.takeoff` file. Symbols, decisions and zones are keyed by ids, which never change."""

    name: str = ""
    archived: bool = False
    deleted: bool = False  #: a node erases it in time, unless it is restored
    under: str | None = None
    text: str | None = None
    symbols: dict[str, KeptSymbol] = {}  #: shown in the order of their ids
    decisions: dict[str, KeptDecision] = {}  #: of several on one hit, the last holds
    zones: dict[str, Zone] = {}
    checked: dict[str, str] = {}  #: by drawing, the digest of the revision whose changes have been looked at
    moved: dict[str, str] = {}  #: by digest, the name that a moved file was last seen under
    files: dict[str, bytes] = {}  #: by digest

    @model_validator(mode="after")
    def _validate(self) -> Self:
        self.check()
        return self

    def check(self) -> None:
        """Refuse a document whose parts do not fit together."""
        Options(text=self.text)
        if len(self.examples()) > MOST_EXAMPLES:
            raise UsageError(f"a take-off has up to {MOST_EXAMPLES:,} examples, not {len(self.examples()):,}")
        names: set[str] = set()
        for symbol in self.symbols.values():
            if not symbol.name.strip():
                raise UsageError("every symbol needs a name")
            if symbol.name in names:
                raise UsageError(f"there is a symbol named {symbol.name!r} already; choose another name")
            names.add(symbol.name)
        for decision in self.decisions.values():
            check_box(decision.box)
            if decision.symbol not in self.symbols:
                raise UsageError("a decision is about a symbol that the take-off does not have")
        if any(len(zone.points) < 3 for zone in self.zones.values()):
            raise UsageError("a zone needs three corners or more")

    def examples(self) -> list[tuple[str, KeptExample]]:
        """Return every example, with the id of its symbol."""
        return [(key, example) for key, symbol in sorted(self.symbols.items()) for example in symbol.examples]

    def files_needed(self) -> set[str]:
        """Return the digests of the examples and the counter-examples."""
        return {example.file for symbol in self.symbols.values() for example in (*symbol.examples, *symbol.unlike)}

    def keep(self, pages: Pages, given: Upload | Region, place: Area | None = None) -> KeptExample:
        """Add an example's file to `files`, and return the record that names it."""
        if isinstance(given, Region):
            page, place = pages.cut(given.drawing, given.page, given.box), Area(given.box, given.drawing, given.page)
            name, content, zoom = (
                PurePosixPath(given.drawing).name,
                encode_png(page.picture),
                (page.zoom_x, page.zoom_y),
            )
        else:
            name, content, zoom = given.name, given.content, None
        self.files[digest := digest_of(content)] = content
        return KeptExample(name=name, file=digest, erase=[*given.erase], zoom=zoom, place=place)

    def upload_of(self, example: KeptExample) -> Upload:
        """Return an example as a file."""
        if example.file not in self.files:
            raise UsageError(f"the take-off lacks the file of the example {example.name}; add that example again")
        return Upload(example.name, self.files[example.file], example.erase)

    def source_of(self, pages: Pages, example: KeptExample) -> Named:
        """Return an example as a search takes it."""
        if example.zoom is None:
            return resolve(pages, self.upload_of(example))
        picture = picture_of(pages, self.upload_of(example))
        return Named(example.name, picture._replace(zoom_x=example.zoom[0], zoom_y=example.zoom[1]))

    def stamp(self, digests: Mapping[str, str]) -> None:
        """Tie the decisions and zones that name no revision of their drawing to the present one."""
        for decision in self.decisions.values():
            decision.digest = decision.digest or digests.get(decision.drawing)
        for key, zone in self.zones.items():
            self.zones[key] = replace(zone, digest=zone.digest or digests.get(zone.drawing or ""))

    def content(self) -> bytes:
        """Return the bytes of the `.takeoff` file."""
        return _File(format=FORMAT, version=VERSION, takeoff=self).model_dump_json(indent=1).encode() + b"\n"


class _File(Record):
    format: str
    version: int
    takeoff: Document


def parse_document(name: str, content: bytes) -> Document:
    """Read a `.takeoff` file."""
    fields = parse_json(content, f"{name} is not a take-off")
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise UsageError(f"{name} is JSON, but no take-off; give a file from the page or from `symspot count --save`")
    if fields.get("version") != VERSION:
        raise UsageError(
            f"{name} is a take-off of version {fields.get('version')!r}, and this symspot reads version {VERSION}; "
            "use the symspot that saved it"
        )
    document = checked(fields, _File, f"{name} is a damaged take-off").takeoff
    if any(digest_of(file) != digest for digest, file in document.files.items()):
        raise UsageError(f"{name} is a damaged take-off: the file of an example has changed; restore it from a copy")
    return document


def check_takeoff_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that no take-off can be saved under."""
    check_destination(path, "a take-off", [TAKEOFF_SUFFIX])


def zone_of(area: Area) -> Zone:
    """Return a region that is left out as a zone."""
    check_box(area.box)
    name, points = "left out" if area.picture is None else "legend", corners_of(area.box)
    return Zone(name, points, area.drawing, area.page, leave_out=True, picture=area.picture, share=area.share)


def document_of(pages: Pages, legend: Legend) -> Document:
    """Return a new take-off of a legend."""
    document, examples = Document(), dict[str, list[KeptExample]]()
    for entry in legend.entries:
        place = None if entry.box is None else Area(entry.box, entry.drawing, entry.page)
        examples.setdefault(entry.name, []).append(document.keep(pages, entry.example, place))
    for name, some in examples.items():
        document.symbols[new_key()] = KeptSymbol(name=name, examples=some)
    document.zones = {new_key(): zone_of(area) for area in legend.leave_out}
    return document
