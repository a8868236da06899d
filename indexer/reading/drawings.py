"""Open a drawing of any format, going by its content and not its name."""

import json
import re
from pathlib import Path
from typing import Literal

from indexer.errors import DrawingError
from indexer.locations import cause_of
from indexer.reading.images import ImageFile, image_kind
from indexer.reading.page import Drawing

#: The files of an archive that are taken for drawings. DWG is one, so that it is reported and not passed over.
SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".jp2", ".j2k", ".jpx", ".jpf"),
    *(".pdf", ".svg", ".svgz", ".dxf", ".dwg"),
}
#: Bytes. A format shows within this many; comments can come first.
_HEAD = 1 << 16


def format_of(content: bytes) -> Literal["image", "pdf", "svg", "dxf"]:
    """Return which reader a file needs, or say why there is none."""
    if not content:
        raise DrawingError("the file is empty")
    if image_kind(content):
        return "image"
    if b"%PDF-" in content[:1024]:
        return "pdf"
    head = content[:_HEAD].decode(json.detect_encoding(content), "replace")
    if content.startswith(b"\x1f\x8b") or head.lstrip().startswith("<"):
        return "svg"
    if re.match(r"AutoCAD Binary DXF|\s*(999|0\s+SECTION)\s", head):
        return "dxf"
    if re.match(r"AC(10\d\d|[12]\.\d)", head):
        raise DrawingError(
            "DWG is a closed format; save it as DXF or PDF, or convert it with ODA File Converter or LibreDWG's dwg2dxf"
        )
    if head.startswith("version https://git-lfs"):
        raise DrawingError("it is a Git LFS pointer, not the drawing; run `git lfs pull`")
    raise DrawingError(
        "it is not a PNG, JPEG, TIFF, BMP, WebP, JPEG 2000, PDF, SVG or DXF file, or its start is damaged"
    )


def read_file(path: Path) -> bytes:
    """Return the content of a file."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise DrawingError(cause_of(error)) from None


def open_drawing(source: Path | bytes, annotations: bool = False) -> Drawing:
    """Return the pages of a file, or of its content; those of a PDF with or without their mark-ups.

    Each format's libraries are imported when it first turns up.
    """
    content = read_file(source) if isinstance(source, Path) else source
    match format_of(content):
        case "image":
            return ImageFile(content)
        case "pdf":
            from indexer.reading.pdf import PdfFile

            return PdfFile(content, annotations)
        case "svg":
            from indexer.reading.svg import SvgFile

            return SvgFile(content)
        case "dxf":
            from indexer.reading.dxf import DxfFile

            return DxfFile(content)
