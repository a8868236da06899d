"""Raster files.

libvips decodes PNG, JPEG, TIFF and WebP: it goes row by row, so a huge sheet is never in memory in colour, and it
reports damage that Pillow and OpenCV decode into wrong pixels. Pillow decodes what libvips's wheel cannot.
"""

import io
import logging
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import cv2
import numpy as np
import pyvips
from PIL import Image

from indexer.arrays import Array
from indexer.errors import DrawingError
from indexer.reading.colours import BAND_PIXELS, Pixels, paint_in_bands
from indexer.reading.page import Box, Page, Window, check_size
from indexer.reading.tiff import Directory, list_pages

#: Pixels whose sides are in a ratio within this range are made square, as a fax's must be.
UNEQUAL_SIDES = (1.05, 5.0)
#: Bytes that a BMP, WebP or JPEG 2000 may hold at once while it is decoded. The rest of a worker's 2 GB is the
#: program's and the bands'.
DECODING_MEMORY = 1.5e9
#: Bytes that the decoders hold, as measured: for a pixel of a WebP, and for a sample of a JPEG 2000's tile.
WEBP_PIXEL, TILE_SAMPLE = 8, 5

_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "WebP": rb"RIFF....WEBP",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
}
_ORIENTATION = 0x0112
#: By EXIF orientation: whether the axes are swapped, and then OpenCV's code of the flip.
_UPRIGHT = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


logging.getLogger("pyvips").addHandler(logging.NullHandler())  # or it prints what errors say anyway


class _Raster(NamedTuple):
    """An image as it is stored."""

    width: int
    height: int
    read: Callable[[Window], Array]  #: (rows, columns, channels) of any type, to be asked from the top down
    orientation: int
    resolution: tuple[float, float]
    cmyk: bool = False


def image_kind(content: bytes) -> str | None:
    """Return the name of an image's format, or None if it is no image."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL)), None)


@contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except pyvips.Error as error:
        cause = re.sub(r"^\w+: ", "", error.detail.strip().partition("\n")[0]) or "its rows do not decode"
        if scheme := re.search(r"Compression scheme (\d+)", cause):
            raise DrawingError(f"TIFF compression {scheme[1]} is not a standard one; save it as LZW or PNG") from None
        if "whole number of bytes" in cause:
            raise DrawingError("its samples are not of 1, 2, 4, 8, 16 or 32 bits; save it with 8 or 16") from None
        raise DrawingError(f"the {kind} is damaged or cut short ({cause})") from None
    except Image.DecompressionBombError:
        raise DrawingError("it is too large for its kind of compression; save it as an LZW TIFF or a PNG") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, struct.error) as error:
        raise DrawingError(f"the {kind} is damaged, cut short or of an unusual kind ({error})") from None


def _check_memory(kind: str, width: int, height: int, needed: float) -> None:
    check_size(width, height)
    if needed > DECODING_MEMORY:
        raise DrawingError(
            f"as a {kind}, its {width} x {height} pixels take {needed / 1e9:.1f} GB to decode, and the limit is "
            f"{DECODING_MEMORY / 1e9:g}; save it as a PNG or an LZW TIFF"
        )


def _by_libvips(content: bytes, kind: str, directory: Directory, strict: bool) -> _Raster:
    image = pyvips.Operation.call(
        f"{kind.lower()}load_source",
        pyvips.Source.new_from_memory(content),
        access="sequential",
        **({} if kind == "WebP" else {"unlimited": True}),
        fail_on="warning" if strict else "error",
        **({"page": directory.number} if kind == "TIFF" else {}),
    )
    if kind == "WebP":
        _check_memory(kind, image.width, image.height, len(content) + WEBP_PIXEL * image.width * image.height)
    if image.interpretation in ("lab", "labq", "labs", "xyz"):
        image = image.colourspace("srgb")
    cmyk = image.interpretation == "cmyk"
    channels = (4 if cmyk else 3 if image.bands > 2 else 1) + (not directory.spare_channels)
    sample = np.dtype(pyvips.vimage.FORMAT_TO_TYPESTR[image.format])

    def read(window: Window) -> Array:
        _, top, width, bottom = window
        rows = pyvips.Region.new(image).fetch(0, top, width, bottom - top)
        return np.frombuffer(rows, sample).reshape(bottom - top, width, -1)[..., :channels]

    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    return _Raster(image.width, image.height, read, orientation, (image.xres, image.yres), cmyk)


def _has_plain_header(jpeg: bytes) -> bool:
    """Say whether a JPEG starts without a warning. Those about its header, such as of padding, are harmless."""
    try:
        raster = _by_libvips(jpeg, "JPEG", Directory(), strict=True)
        check_size(raster.width, raster.height)
        raster.read((0, 0, raster.width, 1))
    except pyvips.Error:
        return False
    return True


def _rows_of_bmp(content: bytes, image: Any, window: Window) -> Image.Image:
    """Return some rows of an uncompressed BMP of which Pillow has read only the header."""
    (_, top, width, bottom), (_, _, offset, (layout, stride, direction)) = window, image.tile[0]
    start = offset + stride * (top if direction > 0 else image.height - bottom)
    band = Image.frombytes(
        image.mode, (width, bottom - top), memoryview(content)[start:], "raw", layout, stride, direction
    )
    if image.mode == "P":
        band.putpalette(image.palette)
    return band


def _held_by_pillow(content: bytes, kind: str, image: Any, in_rows: bool) -> int:
    """Return the most bytes that are held: the file, Pillow's picture, and the decoder's buffers or else the page."""
    pixels, channels = image.width * image.height, len(image.getbands())
    picture = 0 if in_rows else pixels * (4 if channels > 1 else 2 if image.mode == "I;16" else 1)
    page, buffers = pixels * (1 if channels == 1 and image.mode != "P" else 2), 0
    if kind == "JPEG 2000":
        across, down = struct.unpack_from(">II", content, content.index(b"\xff\x4f\xff\x51") + 24)  # of a tile
        buffers = TILE_SAMPLE * channels * min(across, image.width) * min(down, image.height)
    return len(content) + picture + max(page, buffers)


def _by_pillow(content: bytes, kind: str, directory: Directory) -> _Raster:
    from PIL import BmpImagePlugin, Jpeg2KImagePlugin, TiffImagePlugin

    # Not Image.open, whose limit on pixels can only be raised for the whole process.
    plugins: dict[str, Any] = {
        "BMP": BmpImagePlugin.BmpImageFile,
        "JPEG 2000": Jpeg2KImagePlugin.Jpeg2KImageFile,
        "TIFF": TiffImagePlugin.TiffImageFile,
    }
    image = plugins[kind](io.BytesIO(content))
    image.seek(directory.number)
    check_size(*image.size)
    in_rows = kind == "BMP" and image.tile[0].codec_name == "raw"
    if kind != "TIFF":
        _check_memory(kind, image.width, image.height, _held_by_pillow(content, kind, image, in_rows))
    if not in_rows:
        image.load()

    def read(window: Window) -> Array:
        band = _rows_of_bmp(content, image, window) if in_rows else image.crop(window)
        band = band.convert("LA") if band.mode == "La" else band  # premultiplied, which converts to nothing else
        if not band.mode.startswith(("I", "F")):
            band = band.convert("RGBA" if band.has_transparency_data else "L" if band.mode in ("1", "L") else "RGB")
        return np.atleast_3d(np.asarray(band))

    across, down = image.info.get("dpi", (0, 0))
    return _Raster(image.width, image.height, read, image.getexif().get(_ORIENTATION, 1), (across, down))


def _range_of(raster: _Raster, colours: int) -> tuple[float, float]:
    """Return the least and the greatest sample. Scanners use 10, 12 or all of 16 bits, and floats any range."""
    rows, extremes = max(1, BAND_PIXELS // 4 // raster.width), []
    for top in range(0, raster.height, rows):
        band = np.nan_to_num(raster.read((0, top, raster.width, min(raster.height, top + rows)))[..., :colours])
        extremes += [float(band.min()), float(band.max())]
    return min(extremes), max(extremes)


def _decode(open_raster: Callable[[], _Raster]) -> tuple[Pixels, _Raster]:
    raster, extremes = open_raster(), list[float]()
    check_size(raster.width, raster.height)

    def paint(window: Window) -> Array:
        band = raster.read(window)
        if band.dtype != np.uint8:
            colours = 4 if raster.cmyk else 3 if band.shape[2] > 2 else 1
            full = np.iinfo(band.dtype).max if band.dtype.kind in "iu" else 1.0
            if not extremes:
                extremes.extend((0, full) if raster.cmyk else _range_of(open_raster(), colours))
            ranges = [extremes] * colours + [[0, full]]
            band = np.dstack([_to_bytes(band[..., k], *ranges[k]) for k in range(band.shape[2])])
        if raster.cmyk:
            cyan, magenta, yellow, black, *alpha = cv2.split(band)
            band = cv2.merge(
                [cv2.multiply(255 - ink, 255 - black, scale=1 / 255) for ink in (cyan, magenta, yellow)] + alpha
            )
        return band

    return paint_in_bands(paint, (0, 0, raster.width, raster.height)), raster


def _to_bytes(samples: Array, least: float, most: float) -> Array:
    return cv2.convertScaleAbs(np.nan_to_num(samples.astype(np.float32)) - least, alpha=255 / (most - least or 1))


def _with_lighter_rows(grey: Array) -> Array:
    """Take half a row off a fax's thick lines. One that straddles two of its tall rows has blackened both."""
    lighter = grey.copy()
    lighter[1:-1][(grey[:-2] == 255) & (grey[1:-1] == 0) & (grey[2:] == 0)] = 128
    return lighter


class ImageFile:
    """The pages of a raster file."""

    def __init__(self, content: bytes) -> None:
        self._content, self._kind = content, image_kind(content) or ""
        self._directories = list_pages(content) if self._kind == "TIFF" else [Directory()]

    def __len__(self) -> int:
        return len(self._directories)

    def _stored(self, directory: Directory) -> tuple[Pixels, _Raster]:
        content, kind = self._content, self._kind
        if kind not in ("PNG", "JPEG", "TIFF", "WebP") or directory.rare:
            return _decode(lambda: _by_pillow(content, kind, directory))
        # The decoders of JPEG and Group 4 only warn of lost data.
        strict = directory.group_4 or (kind == "JPEG" and _has_plain_header(content))
        return _decode(lambda: _by_libvips(content, kind, directory, strict))

    def page(self, index: int, box: Box | None = None) -> Page:
        """Return a page upright and with square pixels."""
        with _explained(self._kind):
            (grey, colour), raster = self._stored(self._directories[index])
        swapped, flip = _UPRIGHT.get(raster.orientation, (False, None))
        across, down = (float(value) for value in raster.resolution[:: -1 if swapped else 1])

        def upright(pixels: Array) -> Array:
            pixels = cv2.transpose(pixels) if swapped else pixels
            return pixels if flip is None else cv2.flip(pixels, flip)

        grey, colour = upright(grey), None if colour is None else upright(colour)
        zoom_x = zoom_y = 1.0
        if across > 0 and down > 0 and UNEQUAL_SIDES[0] < max(across / down, down / across) < UNEQUAL_SIDES[1]:
            zoom_x, zoom_y = max(1.0, down / across), max(1.0, across / down)
            check_size(grey.shape[1] * zoom_x, grey.shape[0] * zoom_y)
            if zoom_y > 1:
                grey = _with_lighter_rows(grey)
            grey = np.asarray(cv2.resize(grey, None, fx=zoom_x, fy=zoom_y, interpolation=cv2.INTER_LINEAR))
            if colour is not None:
                colour = np.asarray(cv2.resize(colour, grey.shape[::-1], interpolation=cv2.INTER_NEAREST))
        return Page(grey, "px", zoom_x, zoom_y, colour=colour).cut(box)
