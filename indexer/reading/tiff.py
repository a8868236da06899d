"""The directories of a TIFF file: which are pages, and how they are stored."""

import io
import struct
import warnings
from typing import NamedTuple

from PIL.TiffImagePlugin import COMPRESSION, EXTRASAMPLES, IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from indexer.errors import DrawingError
from indexer.reading.page import check_pages

GROUP_4 = 4
#: Old-style JPEG, LZMA and Zstandard, which Pillow decodes and libvips does not.
RARE_COMPRESSIONS = (6, 34925, 50000)

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 1 | 4


class Directory(NamedTuple):
    """One image of a TIFF file."""

    number: int = 0
    compression: int = 1
    spare_channels: bool = False  #: channels after the colours are not opacity


def list_pages(content: bytes) -> list[Directory]:
    """Return the images that are pages, and not thumbnails or masks."""
    file, pages, seen = io.BytesIO(content), [], set[int]()
    try:
        tags = ImageFileDirectory_v2(content[: 16 if b"+" in content[2:4] else 8])
        while tags.next and tags.next not in seen:
            check_pages(len(seen) + 1)
            seen.add(tags.next)
            file.seek(tags.next)
            with warnings.catch_warnings(action="ignore"):  # about odd metadata, which does not bear on the pixels
                tags.load(file)
                if IMAGEWIDTH not in tags or IMAGELENGTH not in tags or tags.next == tags.offset:
                    raise DrawingError(f"the TIFF is damaged or cut short: image {len(seen)} has no whole directory")
                if not tags.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                    pages.append(Directory(len(seen) - 1, tags.get(COMPRESSION, 1), tags.get(EXTRASAMPLES) == (0,)))
    except (SyntaxError, ValueError, TypeError, OverflowError, struct.error) as error:
        raise DrawingError(f"the TIFF's directory is damaged ({error})") from None
    return pages or [Directory()]
