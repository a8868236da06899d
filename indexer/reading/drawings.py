"""Open a drawing of any format, going by its content and not its name."""

from pathlib import Path

from indexer.errors import DrawingError
from indexer.reading.images import ImageFile
from indexer.reading.pdf import PdfFile

_READABLE = {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".jp2", ".pdf"}
#: Drawings too, so they are reported and not passed over like other files.
_UNREADABLE = {".svg", ".dxf", ".dwg"}
SUFFIXES = _READABLE | _UNREADABLE


def open_drawing(source: Path | bytes) -> ImageFile | PdfFile:
    """Return the pages of a file, or of its content."""
    if isinstance(source, Path):
        if source.suffix.lower() in _UNREADABLE:
            raise DrawingError(f"{source.suffix[1:].upper()} files cannot be read; plot it to PDF")
        try:
            source = source.read_bytes()
        except OSError as error:
            raise DrawingError((error.strerror or str(error)).lower()) from None
    if not source:
        raise DrawingError("the file is empty")
    return PdfFile(source) if b"%PDF-" in source[:1024] else ImageFile(source)
