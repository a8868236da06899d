"""Whatever the user gives as an example, to its picture."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import DrawingError, ExampleError, UsageError
from indexer.locations import shown
from indexer.reading.colours import split_colour
from indexer.reading.drawings import format_of, open_drawing, read_file
from indexer.reading.page import Box, Page, check_size, pixel_limit
from retrieval.query.supervision import apart

#: The largest example, or legend. An A0 sheet at 300 dpi has 140 million pixels.
MOST_EXAMPLE_PIXELS = 150_000_000


class Named(NamedTuple):
    """An example that has been read already. Its name is only a label."""

    name: str
    content: bytes | Page
    annotations: bool = False  #: whether a PDF's mark-ups are part of it


#: A path ("legend.dxf#VALVE" for a block), the bytes of a file, or pixels: (height, width) grey or
#: (height, width, 3 or 4) RGB(A).
ExampleSource = str | os.PathLike[str] | bytes | Array | Named


def label_of(source: ExampleSource) -> str:
    """Return what messages call an example."""
    if not isinstance(source, str | os.PathLike | bytes | np.ndarray | Named):
        raise UsageError(f"an example is a path, bytes or a NumPy array, not {type(source).__name__}")
    if isinstance(source, Named):
        return source.name
    return "example" if isinstance(source, bytes | np.ndarray) else shown(source)


@contextmanager
def blamed_on(source: ExampleSource) -> Iterator[None]:
    """Put an example's name before whatever is wrong with it."""
    label = label_of(source)
    try:
        yield
    except (DrawingError, ExampleError) as error:
        raise ExampleError(f"{label}: {error}") from None


def page_of_pixels(pixels: Array) -> Page:
    """Return an array of any kind of number as a page."""
    if (
        pixels.size == 0
        or pixels.dtype.kind not in "biuf"
        or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4)))
    ):
        raise ExampleError(
            f"an array of shape {pixels.shape} is not a picture; give (height, width) or (height, width, 3 or 4)"
        )
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32))
        pixels = ((pixels - pixels.min()) * (255 / max(float(np.ptp(pixels)), 1e-9))).astype(np.uint8)
    grey, colour = split_colour(np.ascontiguousarray(pixels))
    return Page(grey, "px", 1.0, 1.0, colour=colour)


def content_of(path: str | os.PathLike[str]) -> bytes:
    """Return an example's file. For "legend.dxf#VALVE" that is a DXF which shows just this block."""
    with blamed_on(path):
        named = re.fullmatch(r"(.+\.dxf)#(.+)", os.fspath(path), re.IGNORECASE)
        if named is None or os.path.exists(path):
            return read_file(Path(path))
        if format_of(content := read_file(Path(named[1]))) != "dxf":
            raise ExampleError("it is not a DXF file, so it has no blocks")
        from indexer.reading.dxf_document import block_as_drawing

        return block_as_drawing(content, named[2])


def with_annotations(source: ExampleSource) -> ExampleSource:
    """Return an example that is read with its mark-ups, if it is a PDF."""
    content = content_of(source) if isinstance(source, str | os.PathLike) else source
    return Named(label_of(source), content, annotations=True) if isinstance(content, bytes) else source


def _decode(content: bytes, number: int | None, box: Box | None, annotations: bool) -> Page:
    pages, is_dxf = open_drawing(content, annotations), format_of(content) == "dxf"
    if number is None and len(pages) > 1 and not is_dxf:  # a DXF's coordinates are its model's, unless one says
        raise ExampleError(f"it has {len(pages)} pages; say which, and the box round the symbol")
    if not 1 <= (number := 1 if number is None else number) <= len(pages):
        raise ExampleError(f"there is no page {number}; pages count from 1, and it has {len(pages)}")
    if is_dxf and box is None:
        from indexer.reading.dxf import DxfFile

        assert isinstance(pages, DxfFile)
        return pages.page(number - 1, as_symbol=True)
    return pages.page(number - 1, box)


def _picture(content: bytes, number: int | None, box: Box | None, annotations: bool) -> Page:
    limit = MOST_EXAMPLE_PIXELS, "give a close box round the symbol"
    with pixel_limit(*limit) if box is None else nullcontext():  # a box may be cut from a larger image
        page = _decode(content, number, box, annotations)
        if format_of(content) == "pdf" and np.ptp(page.grey) == 0:  # a symbol that is only a stamp
            page = _decode(content, number, box, annotations=True)
    with pixel_limit(*limit):
        check_size(*page.grey.shape[::-1])
    return page


def read_picture(source: ExampleSource, page: int | None = None, box: Box | None = None) -> Page:
    """Return an example's picture: all of it, or a box, in the file's own units, on one of its pages."""
    given = content_of(source) if isinstance(source, str | os.PathLike) else source
    with blamed_on(source):
        content, annotations = (given.content, given.annotations) if isinstance(given, Named) else (given, False)
        if isinstance(content, bytes):
            return apart(_picture, content, page, box, annotations)
        return (page_of_pixels(content) if isinstance(content, np.ndarray) else content).cut(box)


def listed(examples: Any) -> list[Any]:
    """Return one example, or a list or a plain tuple of them, as a list."""
    return [*examples] if type(examples) in (list, tuple) else [examples]
