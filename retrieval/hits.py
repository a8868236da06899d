"""The result of a search: columns, from which Python objects are made on demand."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

import numpy as np

from indexer.arrays import Array
from indexer.extraction import Source
from indexer.geometry.score import ACCEPTED
from indexer.geometry.sheet import ink_of
from indexer.geometry.sheets import sheet_of
from indexer.reading.page import Box
from indexer.store.shard import Shard
from retrieval.picture import Tile, write_contact_sheet

if TYPE_CHECKING:
    import pyarrow as pa

#: `page` counts within the shard, and `box` is in the file's units.
ROW = np.dtype(
    [
        ("shard", "i4"),
        ("page", "i4"),
        ("box", "f8", 4),
        ("score", "f8"),
        ("angle", "f8"),
        ("scale", "f8"),
        ("mirrored", "?"),
    ]
)
#: A picture of a hit shows this much round it, as a share of its longer side.
CROP_MARGIN = 0.25


@dataclass(frozen=True)
class Hit:
    """One place where the example was found."""

    query: str  #: the example's file name
    drawing: str  #: path within the archive
    page: int  #: from 1
    box: Box  #: x0, y0, x1, y1 from the top left of the page: pixels of an image, points of a PDF
    score: float  #: 0 to 1
    accepted: bool  #: false for a near miss
    angle: float  #: degrees anticlockwise, after any mirroring
    scale: float  #: the hit's size over the example's, each in its own file's units
    mirrored: bool  #: left and right are swapped
    text: list[str]  #: the words that belong to the hit; empty where the page's words are not known


class Hits(Sequence[Hit]):
    """The hits of one example, best first."""

    def __init__(self, query: str, rows: Array, shards: Sequence[Shard], warnings: Sequence[str]) -> None:
        self.query = query
        #: What is wrong with the example, and drawings that `spot` could not read.
        self.warnings = list(warnings)
        self._rows, self._shards = rows, shards

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Hits of {self.query!r}: {len(self)}>"

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> "Hits": ...
    def __getitem__(self, index: int | slice) -> "Hit | Hits":
        if isinstance(index, slice):
            return Hits(self.query, self._rows[index], self._shards, self.warnings)
        shard, page, box, score, angle, scale, mirrored = self._rows[index].item()
        source: Source = self._shards[shard].sources[page]
        return Hit(
            self.query,
            source.drawing,
            source.page,
            tuple(box.tolist()),
            score,
            score >= ACCEPTED,
            angle,
            scale,
            mirrored,
            [],
        )

    def to_arrow(self) -> "pa.Table":
        """Return a table with a column for each field of a Hit."""
        import pyarrow as pa

        rows = self._rows
        sources = [
            self._shards[shard].sources[page]
            for shard, page in zip(rows["shard"].tolist(), rows["page"].tolist(), strict=True)
        ]
        return pa.table(
            {
                "query": pa.repeat(self.query, len(rows)),
                "drawing": pa.array([source.drawing for source in sources], pa.string()),
                "page": pa.array([source.page for source in sources], pa.int32()),
                "box": pa.FixedSizeListArray.from_arrays(rows["box"].ravel(), 4),
                "score": rows["score"],
                "accepted": rows["score"] >= ACCEPTED,
                **{name: rows[name] for name in ("angle", "scale", "mirrored")},
                "text": pa.array([[]] * len(rows), pa.list_(pa.string())),
            }
        )

    def tiles(self) -> Iterator[Tile]:
        """Yield the ink round each hit, for a picture."""
        for row, hit in zip(self._rows, self, strict=True):
            shard = self._shards[row["shard"]]
            source = shard.sources[row["page"]]
            corners = row["box"].reshape(2, 2) * [source.zoom_x, source.zoom_y]
            side = round((corners[1] - corners[0]).max() * (1 + 2 * CROP_MARGIN))
            left, top = (corners.mean(axis=0) - side / 2).astype(int).tolist()
            ink = ink_of(sheet_of(shard.sheets, int(row["page"])), left, top, left + side, top + side)
            yield Tile(ink, corners - [left, top], hit.score, hit.accepted, hit.drawing, hit.page)

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Draw the hits as a contact sheet, in PNG or JPEG by the file's name."""
        write_contact_sheet(path, [(self.query, len(self), self.tiles())])
