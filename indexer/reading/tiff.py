"""The directories of a TIFF file: which are pages, and how they are stored."""

import io
import struct
import warnings
from typing import NamedTuple

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from indexer.errors import DrawingError
from indexer.reading.page import check_pages

_GROUP_4, _IN_PLANES = 4, 2
#: Old-style JPEG, LZMA and Zstandard, which Pillow decodes and libvips does not.
_RARE_COMPRESSIONS = (6, 34925, 50000)

_THUMBNAIL_OR_MASK = 1 | 4

# Odd metadata does not bear on the pixels. `catch_warnings` would not do, as it is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


class Directory(NamedTuple):
    """One image of a TIFF file."""

    number: int = 0
    group_4: bool = False
    rare: bool = False  #: stored in a way that libvips refuses or misreads
    spare_channels: bool = False  #: channels after the colours are not opacity


def _describe(number: int, tags: ImageFileDirectory_v2) -> Directory:
    compression, channels = tags.get(Tag.Compression), tags.get(Tag.SamplesPerPixel, 1)
    planes = tags.get(Tag.PlanarConfiguration) == _IN_PLANES and channels > 1
    rare = compression in _RARE_COMPRESSIONS or (planes and (channels == 2 or Tag.TileWidth in tags))
    return Directory(number, compression == _GROUP_4, rare, tags.get(Tag.ExtraSamples) == (0,))


def list_pages(content: bytes) -> list[Directory]:
    """Return the images that are pages, and not thumbnails or masks."""
    file, pages, seen = io.BytesIO(content), [], set[int]()
    try:
        tags = ImageFileDirectory_v2(content[: 16 if b"+" in content[2:4] else 8])
        while tags.next and tags.next not in seen:
            check_pages(len(seen) + 1)
            seen.add(tags.next)
            file.seek(tags.next)
            tags.load(file)
            if Tag.ImageWidth not in tags or Tag.ImageLength not in tags or tags.next == tags.offset:
                raise DrawingError(f"the TIFF is damaged or cut short: image {len(seen)} has no whole directory")
            if not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
                pages.append(_describe(len(seen) - 1, tags))
    except (SyntaxError, ValueError, TypeError, OverflowError, struct.error) as error:
        raise DrawingError(f"the TIFF's directory is damaged ({error})") from None
    return pages or [Directory()]
