"""What PDFium does not tell of a PDF: its user unit, its hidden layers, and damage that it would paint as blank."""

import io
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pikepdf

from indexer.errors import DrawingError

#: Bytes that are inflated at once while a stream is checked.
_PIECE = 1 << 14


class PageFacts(NamedTuple):
    """Of one page."""

    user_unit: float = 1.0  #: points to one unit of its coordinates
    hidden_layers: frozenset[str] = frozenset()


def check_whole(content: bytes) -> None:
    """Refuse a PDF that stops short. Viewers show what is left of it as if that were all."""
    end = content.rfind(b"%%EOF")
    if end < 0 or content.find(b" obj", end) >= 0:
        raise DrawingError("the PDF is damaged: it is cut short; copy or download it again")


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, pikepdf.Array) else [] if value is None else [value]


def _streams(page: Any) -> Iterator[Any]:
    """Yield a page's instructions, and the images and forms that it can draw."""
    holders, seen = [page], set()
    yield from _items(page.get("/Contents"))
    while holders:
        resources = holders.pop().get("/Resources")
        drawn = resources.get("/XObject") if isinstance(resources, pikepdf.Dictionary) else None
        for _, stream in drawn.items() if isinstance(drawn, pikepdf.Dictionary) else ():
            if isinstance(stream, pikepdf.Stream) and stream.objgen not in seen:
                seen.add(stream.objgen)
                holders.append(stream)
                yield stream


def _check_stream(stream: Any) -> None:
    if not isinstance(stream, pikepdf.Stream):
        raise DrawingError("the PDF is damaged: the page's content is missing")
    if _items(stream.get("/Filter"))[:1] == [pikepdf.Name.FlateDecode]:
        packed, inflater = stream.read_raw_bytes(), zlib.decompressobj()
        for start in range(0, len(packed), _PIECE):
            inflater.decompress(packed[start : start + _PIECE])


class Structure:
    """The objects of a PDF, as qpdf reads them."""

    def __init__(self, content: bytes) -> None:
        try:
            self._document = pikepdf.open(io.BytesIO(content))
            self._pages = [page.obj for page in self._document.pages]
            layers: Any = self._document.Root.get("/OCProperties", {})
            off = _items(layers.get("/D", {}).get("/OFF"))
            self._hidden = frozenset(str(layer.get("/Name")) for layer in off if layer is not None)
        except (pikepdf.PdfError, ValueError, TypeError, AttributeError, RuntimeError) as error:
            raise DrawingError(f"the PDF is damaged ({str(error).rpartition(': ')[2]})") from None
        self._checked: set[tuple[int, int]] = set()  # pages may share all their resources

    def page(self, index: int) -> PageFacts:
        """Return the facts of a page whose compressed streams are sound."""
        try:
            for stream in _streams(self._pages[index]):
                if (number := getattr(stream, "objgen", (0, 0))) not in self._checked:
                    _check_stream(stream)
                    self._checked.add(number)
            unit = float(self._pages[index].get("/UserUnit", 1))
        except (pikepdf.PdfError, zlib.error, IndexError, ValueError, TypeError) as error:
            raise DrawingError(f"the PDF is damaged ({str(error).rpartition(': ')[2]})") from None
        return PageFacts(unit if unit > 0 else 1.0, self._hidden)
