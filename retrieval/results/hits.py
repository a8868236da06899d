"""The result of a search as users get it: a table of hits that can be drawn and exported."""

import os
from collections.abc import Sequence

import cv2
import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from retrieval.results.exports.files import save_export
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Runner
from retrieval.results.picture import contact_sheet, crop_hits, write_contact_sheet

#: A notebook shows this many hits.
MOST_SHOWN = 64


class Hits(HitTable):
    """The hits of one example, best first."""

    def crops(self) -> list[Array]:
        """Return the ink in each hit's box as a grey array, black on white, at the page's resolution."""
        files = self.pages.run(crop_hits, hits=self)
        return [np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)) for file in files]

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Draw the hits as a contact sheet, in PNG or JPEG by the file's name."""
        write_contact_sheet(path, [self])

    def export(self, path: str | os.PathLike[str]) -> None:
        """Save the accepted hits as .xlsx, .pdf, .csv, .counts.csv, .json, .coco.json or .parquet, by the name."""
        save_export([self], path)

    def _repr_png_(self) -> bytes:
        return self.pages.run(contact_sheet, results=[self[:MOST_SHOWN]], totals=[len(self)])


def merge_hits(parts: Sequence[Hits], pages: Runner, top: int | None = None) -> Hits:
    """Join one example's hits in several shares of the shards. The order does not depend on how they were shared."""
    table = pa.concat_tables([part.to_arrow() for part in parts])
    order = [("score", "descending"), ("drawing", "ascending"), ("page", "ascending")]
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Hits(parts[0].query, table.sort_by(order)[:top], pages, [*warnings])
