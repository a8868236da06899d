"""A saved symbol: one JSON file with its examples, the user's decisions, and a picture of each decided place.

It holds nothing that depends on the score's measures or weights, so it needs no new version when they change.
"""

import json
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from indexer.errors import ExampleError
from indexer.reading.page import Page
from retrieval.matching.correction import CASE_SIDE, Case
from retrieval.query.example_files import read_picture
from retrieval.results.decisions import Decision
from retrieval.results.rendering import encode_png

#: Version 1 had measures of the decided places, of an earlier score, in place of their pictures.
VERSION = 2

Positive = Annotated[float, Field(gt=0)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class SavedCase(_Record):
    """A Case. With it, learning can go on in another archive."""

    decision: int | None = Field(ge=0)  #: None for a hit that is presumed right
    png: bytes
    scale: Positive
    score: float = Field(ge=0, le=1)

    @classmethod
    def of(cls, decision: int | None, case: Case) -> Self:
        """Keep a case."""
        png = encode_png(cv2.convertScaleAbs(1 - case.tone, alpha=255))
        return cls(decision=decision, png=png, scale=case.scale, score=case.score)

    def case(self, decisions: list[Decision]) -> Case:
        """The reverse of `of`."""
        if max((grey := read_picture(self.png).grey).shape) > CASE_SIDE + 1:
            raise ExampleError("it is a damaged saved symbol (a case's picture is too large); teach it again")
        right = self.decision is None or decisions[self.decision].accepted
        return Case(1 - grey / np.float32(255), self.scale, self.score, right, self.decision is None)


class Shown(_Record):
    """One example."""

    png: bytes
    unit: str
    zoom: tuple[Positive, Positive]  #: pixels to one unit
    cases: list[SavedCase] = []

    @classmethod
    def of(cls, picture: Page) -> Self:
        """Keep a picture."""
        return cls(png=encode_png(picture.picture), unit=picture.unit, zoom=(picture.zoom_x, picture.zoom_y))

    def picture(self) -> Page:
        """The reverse of `of`."""
        return read_picture(self.png)._replace(unit=self.unit, zoom_x=self.zoom[0], zoom_y=self.zoom[1])


class SymbolFile(_Record):
    """The whole file."""

    format: Literal["symspot symbol"] = "symspot symbol"
    version: int = VERSION
    decisions: list[Decision]
    examples: list[Shown] = Field(min_length=1)

    @property
    def outdated(self) -> bool:
        """It has decisions, and no pictures of their places."""
        return self.version < VERSION and bool(self.decisions)

    def content(self) -> bytes:
        """Return the file's bytes."""
        return self.model_dump_json(exclude={"decisions": {"__all__": {"query"}}}).encode() + b"\n"


def read_symbol_file(content: bytes) -> SymbolFile:
    """Check and read a saved symbol."""
    try:
        fields = json.loads(content)
        if fields.get("format") != SymbolFile.model_fields["format"].default:
            raise ExampleError("it is JSON, but no saved symbol; give a picture, or a file from `symspot learn`")
        if fields.get("version") not in range(1, VERSION + 1):
            raise ExampleError(
                f"it is a saved symbol of version {fields.get('version')!r}, and this symspot reads up to {VERSION}; "
                "upgrade symspot"
            )
        if fields["version"] == 1:
            fields["examples"] = [{**shown, "cases": []} for shown in fields.get("examples", ())]
        saved = SymbolFile.model_validate_json(json.dumps(fields))
        decided = [case.decision for shown in saved.examples for case in shown.cases if case.decision is not None]
        if max(decided, default=-1) >= len(saved.decisions):
            raise ValueError("a case has no decision")
        return saved
    except ValidationError as error:
        cause = f"{'.'.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg'].lower()}"
    except (ValueError, TypeError, RecursionError) as error:
        cause = str(error)
    raise ExampleError(f"it is a damaged saved symbol ({cause}); restore it from a copy, or teach it again")
