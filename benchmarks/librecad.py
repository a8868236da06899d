"""Models from LibreCAD's part library (Debian's `librecad-data`), and damaged pictures of them."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError
from retrieval.query.example_files import Named, read_picture
from retrieval.recognition.entries import make_entry
from symspot.demo.damage import grey_scan, one_bit_scan

#: Folders that hold frames and samples, not symbols.
NOT_SYMBOLS = {"sheets", "templates", "misc"}
#: Pixels. The range of the longer side of a test picture's symbol.
SIDES = (100, 256)
#: Two models are one if, fitted to a square of this side, fewer than this many pixels lie this far from the other.
SQUARE, FEWEST_DIFFERENT, DIFFERENT = 96, 10, 2.5

Damage = Callable[[Array, np.random.Generator], Array]


def _variants(grey: Array) -> tuple[Array, Array]:
    """Return, at each quarter turn and mirroring, a model's pixels and those that are far from them."""
    x, y, width, height = cv2.boundingRect(ink := (grey < 128).view(np.uint8))
    size = [max(1, round(SQUARE * side / max(width, height))) for side in (width, height)]
    small = cv2.resize(ink[y : y + height, x : x + width].astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.2
    square = np.pad(small, [((SQUARE - side) // 2, (SQUARE - side + 1) // 2) for side in small.shape])
    far = cv2.distanceTransform((~square).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) > DIFFERENT
    pixels, clear = (
        np.array([np.rot90(view, k).ravel() for view in (mask, mask.T) for k in range(4)], np.float32)
        for mask in (square, far)
    )
    return pixels, clear


def distinct_models(folder: Path, count: int, seed: int) -> tuple[list[Path], int, int]:
    """Draw files at random. Also count those passed over: copies of earlier ones, and those that symspot refuses."""
    paths = sorted(path for path in folder.rglob("*.dxf") if path.relative_to(folder).parts[0] not in NOT_SYMBOLS)
    chosen: list[Path] = []
    inked, blank = np.zeros((2, count, SQUARE**2), np.float32)
    copies = refused = 0
    for k in np.random.default_rng(seed).permutation(len(paths)):
        try:
            make_entry(Named(paths[k].name, picture := read_picture(paths[k])))
        except ExampleError:
            refused += 1
            continue
        pixels, clear = _variants(picture.grey)
        if (blank[: len(chosen)] @ pixels.T + inked[: len(chosen)] @ clear.T < FEWEST_DIFFERENT).any():
            copies += 1
            continue
        inked[len(chosen)], blank[len(chosen)] = pixels[0], clear[0]
        chosen.append(paths[k])
        if len(chosen) == count:
            break
    return chosen, copies, refused


def posed(grey: Array, rng: np.random.Generator) -> Array:
    """Turn, resize and perhaps mirror a model, pen and all."""
    zoom = rng.uniform(*SIDES) / max(cv2.boundingRect((grey < 128).view(np.uint8))[2:])
    side, middle = int(np.hypot(*grey.shape) * zoom) + 20, np.array(grey.shape[::-1]) / 2
    turn = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(0, 360), 2 * zoom)
    turn[:, 2] += side - middle
    fine = cv2.warpAffine(np.ascontiguousarray(grey[:: rng.choice([1, -1])]), turn, (2 * side,) * 2, borderValue=255)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)


def kanungo(ink_lost: float, paper_inked: float, anywhere: float) -> Damage:
    """Return Kanungo's noise: a pixel flips with a chance that falls with its distance from the edge of a stroke."""

    def damage(grey: Array, rng: np.random.Generator) -> Array:
        ink = grey < 170
        depth = sum(cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) for side in (ink, ~ink))
        chance = np.where(ink, ink_lost, paper_inked) * np.exp(-0.3 * np.square(depth)) + anywhere
        return np.where(ink ^ (rng.random(grey.shape) < chance), 0, 255).astype(np.uint8)

    return damage


def cluttered(grey: Array, rng: np.random.Generator) -> Array:
    """Draw two lines right across and a label, then scan."""
    grey, side = grey.copy(), len(grey)
    for angle in rng.uniform(0, np.pi, 2):
        through, run = rng.uniform(0.25, 0.75, 2) * side, 2 * side * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(grey, (through - run).astype(int).tolist(), (through + run).astype(int).tolist(), 0, 1, cv2.LINE_AA)
    corner = (rng.uniform(0.1, 0.7, 2) * side).astype(int).tolist()
    cv2.putText(grey, "R12", corner, (0,), cv2.FontFace("sans"), side // 12, 400)
    return grey_scan(grey, rng)


DAMAGES: dict[str, Damage] = {
    "none": lambda grey, _: grey,
    "grey scan": grey_scan,
    "1-bit scan": one_bit_scan,
    "frayed, mildly": kanungo(0.1, 0.4, 0.001),
    "frayed, heavily": kanungo(0.1, 0.8, 0.005),
    "dotted, mildly": kanungo(0.3, 0.05, 0.001),
    "dotted, heavily": kanungo(0.6, 0.05, 0.002),
    "5% of pixels flipped": kanungo(0.2, 0.2, 0.05),
    "12% of pixels flipped": kanungo(0.2, 0.2, 0.12),
    "two lines and a label": cluttered,
}
