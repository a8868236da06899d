"""PDFium, which paints PDF pages and the plots of DXF files."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pypdfium2
from pypdfium2 import raw

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.reading.page import Window

_ONE_AT_A_TIME = threading.RLock()  # PDFium is not thread-safe, even across documents


@contextmanager
def open_document(content: bytes) -> Iterator[pypdfium2.PdfDocument]:
    """Open a PDF for this thread alone. Nothing that it gives may be used afterwards."""
    try:
        with _ONE_AT_A_TIME, pypdfium2.PdfDocument(content) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise DrawingError("the PDF needs a password; save a copy without one") from None
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise DrawingError("the PDF is encrypted for certain readers; save a copy that is not") from None
        raise DrawingError(f"the PDF is damaged ({error})") from None


def to_viewer(page: pypdfium2.PdfPage) -> Array:
    """Return the (2, 3) affine map from a page's own coordinates to those from the top left that a viewer shows."""
    width, height = page.get_size()
    corners = []
    for across, down in ((0, 0), (1, 0), (0, 1)):
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDF_DeviceToPage(page, 0, 0, 1, 1, 0, across, down, x, y)
        corners.append((x.value, y.value, 1))
    return np.linalg.solve(corners, [(0, 0), (width, 0), (0, height)]).T


def paint_page(
    page: pypdfium2.PdfPage, size: tuple[int, int], window: Window, inset: float = 0.0, annotations: bool = False
) -> Array:
    """Return a window, in RGB, of a page that is drawn at a width and height in pixels, less an inset."""
    left, top, right, bottom = window
    pixels = np.full((bottom - top, right - left, 3), 255, np.uint8)
    bitmap = raw.FPDFBitmap_CreateEx(
        right - left, bottom - top, raw.FPDFBitmap_BGR, pixels.ctypes.data, pixels.strides[0]
    )
    zoom_x, zoom_y = (np.array(size) - 2 * inset) / page.get_size()
    matrix, clip = (
        raw.FS_MATRIX(zoom_x, 0, 0, zoom_y, inset - left, inset - top),
        raw.FS_RECTF(0, 0, *pixels.shape[1::-1]),
    )
    raw.FPDF_RenderPageBitmapWithMatrix(
        bitmap, page, matrix, clip, raw.FPDF_ANNOT * annotations | raw.FPDF_REVERSE_BYTE_ORDER
    )
    raw.FPDFBitmap_Destroy(bitmap)
    return pixels
