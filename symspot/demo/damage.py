"""What a scanner does to a page."""

import cv2
import numpy as np

from indexer.arrays import Array


def _noise(shape: tuple[int, ...], rng: np.random.Generator, deviation: float) -> Array:
    return rng.standard_normal(shape, np.float32) * deviation


def grey_scan(page: Array, rng: np.random.Generator) -> Array:
    """Blur, pale ink, uneven paper, grain and JPEG."""
    ink = 1 - cv2.GaussianBlur(page, (0, 0), rng.uniform(0.5, 0.85)).astype(np.float32) / 255
    paper = cv2.resize(
        rng.uniform(195, 245, (3, 4)).astype(np.float32), page.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    scan = paper * (1 - rng.uniform(0.5, 0.85) * ink) + _noise(page.shape, rng, 3.5)
    _, jpeg = cv2.imencode(".jpg", scan.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 65])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


def one_bit_scan(page: Array, rng: np.random.Generator) -> Array:
    """Blur, grain and a threshold, which leave ragged edges and broken hairlines; and speckle."""
    level = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.5, 0.8)) + _noise(page.shape, rng, 22)
    specks = cv2.dilate((rng.random(page.shape, np.float32) < 1e-4).view(np.uint8), np.ones((2, 2), np.uint8))
    ink = (level < rng.uniform(115, 160)) | (specks != 0) | (rng.random(page.shape, np.float32) < 2e-4)
    return np.where(ink, 0, 255).astype(np.uint8)
