"""A saved symbol: one JSON file with its examples, the user's decisions and what was learned from them."""

import json
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from indexer.errors import ExampleError
from indexer.reading.page import Page
from retrieval.decisions import Decision
from retrieval.example_files import read_picture
from retrieval.learning.lesson import Lesson
from retrieval.learning.traits import Traits
from retrieval.rendering import encode_png

#: It rises with every change to the layout, or to how traits are measured.
VERSION = 1
#: Traits are kept to this many decimals.
DECIMALS = 4

Positive = Annotated[float, Field(gt=0)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class Case(_Record):
    """The traits of the match that a decision was about. With them, learning can go on in another archive."""

    decision: int = Field(ge=0)
    score: Positive
    faults: list[float]
    excess: list[float]
    lack: list[float]
    cells: list[float]

    @classmethod
    def of(cls, decision: int, traits: Traits) -> Self:
        """Keep one row of traits."""
        score, faults, (excess, lack), cells = (
            (column[0].astype(float).round(DECIMALS) + 0.0).tolist() for column in traits
        )
        return cls(decision=decision, score=score, faults=faults, excess=excess, lack=lack, cells=cells)

    def suits(self, traits: Traits) -> bool:
        """Say whether this could be one more row of some traits."""
        widths = traits.faults.shape[1], traits.segments.shape[2], traits.segments.shape[2], traits.cells.shape[1]
        return widths == tuple(map(len, (self.faults, self.excess, self.lack, self.cells)))

    def traits(self) -> Traits:
        """The reverse of `of`."""
        row = self.score, self.faults, [self.excess, self.lack], self.cells
        return Traits(*(np.array([column]) for column in row))


class Learned(_Record):
    """A Lesson."""

    segments: list[float]
    weights: list[float]

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        """Keep a lesson."""
        return cls(segments=lesson.segments.tolist(), weights=lesson.weights.tolist())

    def lesson(self) -> Lesson:
        """The reverse of `of`."""
        return Lesson(np.array(self.segments), np.array(self.weights))


class Shown(_Record):
    """One example."""

    png: bytes
    unit: str
    zoom: tuple[Positive, Positive]  #: pixels to one unit
    model: Learned | None = None
    cases: list[Case] = []

    @classmethod
    def of(cls, picture: Page) -> Self:
        """Keep a picture."""
        return cls(png=encode_png(picture.grey), unit=picture.unit, zoom=(picture.zoom_x, picture.zoom_y))

    def picture(self) -> Page:
        """The reverse of `of`."""
        return Page(read_picture(self.png).grey, self.unit, *self.zoom)


class SymbolFile(_Record):
    """The whole file."""

    format: Literal["symspot symbol"] = "symspot symbol"
    version: int = VERSION
    decisions: list[Decision]
    examples: list[Shown] = Field(min_length=1)

    def content(self) -> bytes:
        """Return the file's bytes."""
        return self.model_dump_json(exclude={"decisions": {"__all__": {"query"}}}).encode() + b"\n"


def read_symbol_file(content: bytes) -> SymbolFile:
    """Check and read a saved symbol."""
    try:
        fields = json.loads(content)
        if fields.get("format") != SymbolFile.model_fields["format"].default:
            raise ExampleError("it is JSON, but no saved symbol; give a picture, or a file from `symspot learn`")
        if fields.get("version") != VERSION:
            raise ExampleError(
                f"it is a saved symbol of version {fields.get('version')!r}, and this symspot reads version {VERSION}; "
                "use the symspot that saved it, or teach the symbol again"
            )
        saved = SymbolFile.model_validate_json(json.dumps(fields))
        if any(case.decision >= len(saved.decisions) for shown in saved.examples for case in shown.cases):
            raise ValueError("a case has no decision")
        return saved
    except ValidationError as error:
        cause = f"{'.'.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg'].lower()}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise ExampleError(f"it is a damaged saved symbol ({cause}); restore it from a copy, or teach it again")
