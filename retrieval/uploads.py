"""Examples in forms that can cross the network: a file's content, or a place in the index. Never a path."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import cv2
import numpy as np

from indexer.errors import UsageError
from indexer.reading.page import Box, Page
from retrieval.query.example_files import ExampleSource, Named, content_of, label_of, read_picture
from retrieval.results.pages import Pages
from retrieval.results.rendering import encode_png

#: A stroke of the eraser: x0, y0, x1, y1 and the radius, each as a share of the picture's longer side.
Stroke = tuple[float, float, float, float, float]
#: An hour's rubbing makes fewer.
MOST_STROKES = 20_000


@dataclass(frozen=True)
class Upload:
    """The content of a file. Its name is only a label."""

    name: str
    content: bytes
    erase: Sequence[Stroke] = ()


@dataclass(frozen=True)
class Region:
    """A box, in the file's own units, on a page of the index."""

    drawing: str
    page: int
    box: Box
    erase: Sequence[Stroke] = ()


def portable(source: ExampleSource | Upload | Region) -> Upload | Region:
    """Read a path, bytes or an array on the user's machine."""
    if isinstance(source, Upload):  # of a subclass, only these fields can cross the network
        return Upload(source.name, source.content, source.erase)
    if isinstance(source, Region):
        return source
    name, content = label_of(source), source.content if isinstance(source, Named) else source
    if isinstance(content, str | os.PathLike):
        return Upload(name, content_of(content))
    return Upload(name, content if isinstance(content, bytes) else encode_png(read_picture(source).picture))


def _erased(page: Page, strokes: Sequence[Stroke]) -> Page:
    if len(strokes) > MOST_STROKES or not (np.abs(strokes) <= 2).all():
        raise UsageError(f"erase takes up to {MOST_STROKES:,} strokes, in shares of the picture's longer side")
    grey, paper = page.grey.copy(), float(np.median(page.grey))
    for x0, y0, x1, y1, radius in np.multiply(strokes, max(grey.shape)).round().astype(int).tolist():
        cv2.line(grey, (x0, y0), (x1, y1), paper, int(np.clip(2 * radius, 1, np.iinfo(np.int16).max)))
    return page._replace(grey=grey)


def picture_of(pages: Pages, given: Upload | Region) -> Page:
    """Return the pixels of a region, or of an upload, less what was erased."""
    if isinstance(given, Region):
        page = pages.cut(given.drawing, given.page, given.box)
    else:
        page = read_picture(Named(given.name, given.content))
    return _erased(page, given.erase) if len(given.erase) else page


def resolve(pages: Pages, given: Upload | Region) -> Named:
    """Return an example that needs the index no more."""
    if isinstance(given, Region):
        return Named(PurePosixPath(given.drawing).name, picture_of(pages, given))
    return Named(given.name, picture_of(pages, given) if len(given.erase) else given.content)
