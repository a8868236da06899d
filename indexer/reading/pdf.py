"""PDF files, rendered by PDFium. Rendering gets clips, masks and hidden layers right."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2 as pdfium

from indexer.errors import DrawingError
from indexer.reading.page import Page, check_size

#: Pixels to a point: 300 dpi, at which the finest pens of CAD plots are a pixel or two wide.
ZOOM = 300 / 72

_ONE_AT_A_TIME = threading.RLock()  # PDFium is not thread-safe, even across documents


@contextmanager
def _opened(content: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        with _ONE_AT_A_TIME, pdfium.PdfDocument(content) as document:
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise DrawingError("the PDF needs a password; save a copy without one") from None
        raise DrawingError(f"the PDF is damaged ({error})") from None


class PdfFile:
    """The pages of a PDF file."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        with _opened(content) as document:
            self._count = len(document)

    def __len__(self) -> int:
        return self._count

    def page(self, index: int) -> Page:
        """Return a page as a viewer shows it."""
        with _opened(self._content) as document:
            page = document[index]
            width, height = page.get_size()
            check_size(width * ZOOM, height * ZOOM)
            grey = page.render(scale=ZOOM, grayscale=True).to_numpy()
            grey = grey.reshape(grey.shape[:2]).copy()
        return Page(grey, "pt", grey.shape[1] / width, grey.shape[0] / height)
