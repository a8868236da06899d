"""A saved symbol: one JSON file with its examples, the user's decisions and what was learned from them."""

import json
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from indexer.errors import ExampleError
from indexer.reading.page import Page
from retrieval.matching.correction import Correction
from retrieval.matching.features import Features
from retrieval.query.example_files import read_picture
from retrieval.results.decisions import Decision
from retrieval.results.rendering import encode_png

#: It rises with every change to the layout, or to how features are measured.
VERSION = 1
#: Features are kept to this many decimals.
DECIMALS = 4

Positive = Annotated[float, Field(gt=0)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class Case(_Record):
    """The features of the match that a decision was about. With them, learning can go on in another archive."""

    decision: int = Field(ge=0)
    score: Positive
    faults: list[float]
    excess: list[float]
    lack: list[float]
    cells: list[float]

    @classmethod
    def of(cls, decision: int, features: Features) -> Self:
        """Keep one row of features."""
        score, faults, (excess, lack), cells = (
            (column[0].astype(float).round(DECIMALS) + 0.0).tolist() for column in features
        )
        return cls(decision=decision, score=score, faults=faults, excess=excess, lack=lack, cells=cells)

    def suits(self, features: Features) -> bool:
        """Say whether this could be one more row of some features."""
        widths = (
            features.faults.shape[1],
            features.segments.shape[2],
            features.segments.shape[2],
            features.cells.shape[1],
        )
        return widths == tuple(map(len, (self.faults, self.excess, self.lack, self.cells)))

    def features(self) -> Features:
        """The reverse of `of`."""
        row = self.score, self.faults, [self.excess, self.lack], self.cells
        return Features(*(np.array([column]) for column in row))


class Learned(_Record):
    """A Correction."""

    segments: list[float]
    weights: list[float]

    @classmethod
    def of(cls, correction: Correction) -> Self:
        """Keep a correction."""
        return cls(segments=correction.segments.tolist(), weights=correction.weights.tolist())

    def correction(self) -> Correction:
        """The reverse of `of`."""
        return Correction(np.array(self.segments), np.array(self.weights))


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
