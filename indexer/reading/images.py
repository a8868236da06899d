"""Raster files, through Pillow."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.reading.page import MOST_PIXELS, Page, check_size

#: Pillow knows more, some of them through outside programs.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "JPEG2000")

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 1 | 4

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about odd metadata, which does not bear on the pixels
            yield
    except UnidentifiedImageError:
        raise DrawingError("it is not a PNG, JPEG, TIFF or PDF file, or its header is damaged") from None
    except Image.DecompressionBombError:
        raise DrawingError(f"it is past the limit of {MOST_PIXELS:,} pixels a page; split it") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, struct.error) as error:
        raise DrawingError(f"the image is damaged or of an unsupported kind ({error})") from None


def grey_of(image: Image.Image) -> Array:
    """Return an image of any mode as 8-bit grey on white paper."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return np.asarray(
            cv2.normalize(np.asarray(image).astype(np.float32), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        )
    if image.mode == "La":  # premultiplied, which Pillow converts to nothing else
        image = image.convert("LA")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


class ImageFile:
    """The pages of a raster file."""

    def __init__(self, content: bytes) -> None:
        with _explained():
            self._image = Image.open(io.BytesIO(content), formats=FORMATS)
            self._frames = [0]
            if self._image.format == "TIFF":
                frames = range(getattr(self._image, "n_frames", 1))
                self._frames = [frame for frame in frames if self._is_page(frame)] or [0]

    def _is_page(self, frame: int) -> bool:
        self._image.seek(frame)
        return not self._image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK

    def __len__(self) -> int:
        return len(self._frames)

    def page(self, index: int) -> Page:
        """Return a page upright and with square pixels."""
        with _explained():
            image = self._image
            image.seek(self._frames[index])
            check_size(*image.size)
            across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
            if image.getexif().get(0x0112, 1) in (5, 6, 7, 8):  # the orientations that swap the axes
                across, down = down, across
            ImageOps.exif_transpose(image, in_place=True)
            grey = grey_of(image)
        if not (across > 0 and down > 0 and 1.05 < max(across / down, down / across) < 5):
            return Page(grey, "px", 1.0, 1.0)
        zoom_x, zoom_y = max(1.0, down / across), max(1.0, across / down)  # a fax
        check_size(grey.shape[1] * zoom_x, grey.shape[0] * zoom_y)
        return Page(cv2.resize(grey, None, fx=zoom_x, fy=zoom_y, interpolation=cv2.INTER_LINEAR), "px", zoom_x, zoom_y)
