"""One grey page saved in the many ways that archives hold it. All but the fax keep its pixels as their units."""

import io
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from PIL import Image

from indexer.arrays import Array

_ORIENTATION = 0x0112


def saved(pixels: Array | Image.Image, form: str = "PNG", **options: Any) -> bytes:
    """Return the content of an image file."""
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, form, **options)
    return file.getvalue()


def _inked(grey: Array, ink: Any, paper: Any) -> Array:
    share = grey[..., None] / np.float32(255)
    return np.asarray(np.asarray(paper, np.float32) * share + np.asarray(ink, np.float32) * (1 - share)).astype(
        np.uint8
    )


def _turned(grey: Array, form: str, **options: Any) -> bytes:
    exif = Image.Exif()
    exif[_ORIENTATION] = 6
    return saved(np.rot90(grey), form, exif=exif, **options)


def _coloured(grey: Array) -> bytes:
    pens = np.array([(255, 0, 0), (240, 220, 0), (0, 200, 0), (0, 220, 255), (0, 0, 255), (0, 0, 0)])
    return saved(_inked(grey, pens[np.arange(grey.shape[1]) * len(pens) // grey.shape[1]], (255, 255, 255)))


def _stained(grey: Array) -> bytes:
    blots = np.random.default_rng(0).random((2 + grey.shape[0] // 200, 2 + grey.shape[1] // 200), np.float32)
    stain = cv2.resize(blots, grey.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
    return saved(_inked(grey, (50, 40, 35), (245, 235, 205) - stain**2 * (70, 95, 115)), "JPEG", quality=90)


def _fax(grey: Array) -> bytes:
    """Return half the rows, black where a third is ink. In its units a box's y is half the page's."""
    return saved(cv2.resize(grey, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA) >= 170, "TIFF", dpi=(204, 102))


FORMS: dict[str, Callable[[Array], bytes]] = {
    "1-bit Group 4": lambda grey: saved(grey >= 128, "TIFF", compression="group4"),
    "palette": lambda grey: saved(Image.fromarray(grey).convert("RGB").quantize(16)),
    "16-bit": lambda grey: saved(grey.astype(np.uint16) * 16 + 100),
    "CMYK JPEG": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "JPEG", quality=90),
    "CMYK TIFF": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "transparent": lambda grey: saved(np.dstack([np.zeros_like(grey)] * 3 + [255 - grey])),
    "white on transparent": lambda grey: saved(np.dstack([np.full_like(grey, 255), 255 - grey])),
    "fax": _fax,
    "EXIF orientation": lambda grey: _turned(grey, "JPEG", quality=90),
    "TIFF orientation": lambda grey: _turned(grey, "TIFF"),
    "Zstandard TIFF": lambda grey: saved(grey, "TIFF", compression="zstd"),
    "BMP": lambda grey: saved(grey, "BMP"),
    "WebP": lambda grey: saved(grey, "WEBP", quality=90),
    "JPEG 2000": lambda grey: saved(grey, "JPEG2000"),
    "negative": lambda grey: saved(255 - grey),
    "blueprint": lambda grey: saved(_inked(grey, (225, 235, 250), (20, 55, 135)), "JPEG", quality=90),
    "pale pencil": lambda grey: saved(_inked(grey, 185, 240)[..., 0]),
    "coloured lines": _coloured,
    "stained paper": _stained,
    "scan in a PDF": lambda grey: saved(grey, "PDF", resolution=72, quality=90),
}
