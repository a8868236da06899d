"""The baseline: OpenCV's matchTemplate with a bank of turned and resized copies of the example.

Unlike symspot it is told each set's sizes and angles, and a resolution to work at.

    python -m benchmarks.template_matching SET KIND [SHEETS]      (its accuracy, with the hints of KIND)
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.accuracy import Found, as_line, score_set
from benchmarks.labelled import drawings_of, examples_of, read_truth
from indexer.arrays import Array

LISTED, ACCEPTED, SAME_PLACE, SCALE_STEP, RIM = 0.5, 0.8, 0.3, 1.1, 2


class Hints(NamedTuple):
    """What the baseline is told about a set."""

    reduction: float
    scales: tuple[float, float]
    angle_step: int
    mirrored: bool


HINTS = {
    "sesyd": Hints(0.25, (1.07, 1.95), 10, False),
    "sesyd-scan": Hints(0.5, (0.48, 0.88), 10, False),
    "schematics": Hints(0.5, (1.0, 1.0), 90, True),
    "schematics-scan": Hints(0.75, (2 / 3, 2 / 3), 90, True),
    "pid": Hints(1.0, (0.82, 1.22), 90, True),
    "real": Hints(1.0, (1.0, 1.0), 90, True),
}


def read_grey(path: Path) -> Array:
    """Decode a picture as OpenCV's users do."""
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))


def reduced(grey: Array, factor: float) -> Array:
    """Return a smaller copy."""
    return cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def make_templates(example: Array, hints: Hints) -> Iterator[Array]:
    """Yield the example in every hinted pose, cropped to its ink and a rim."""
    stretched = np.interp(example, (example.min(), example.max()), (0, 255)).round().astype(np.uint8)
    steps = round(np.log(hints.scales[1] / hints.scales[0]) / np.log(SCALE_STEP))
    for scale in np.geomspace(*hints.scales, steps + 1):
        small = reduced(stretched, scale * hints.reduction)
        side = int(np.hypot(*small.shape)) + 8 * RIM
        for view in (small, cv2.flip(small, 1)) if hints.mirrored else (small,):
            middle = (view.shape[1] - 1) / 2, (view.shape[0] - 1) / 2
            for angle in range(0, 360, hints.angle_step):
                turn = cv2.getRotationMatrix2D(middle, angle, 1)
                turn[:, 2] += side // 2 - np.floor(middle)
                turned = cv2.warpAffine(view, turn, (side, side), borderValue=255)
                rows, columns = np.nonzero(turned < (int(turned.min()) + 255) // 2 + 30)
                yield turned[
                    rows.min() - RIM : rows.max() + RIM + 1, columns.min() - RIM : columns.max() + RIM + 1
                ].copy()


def scan_page(name: str, page: Array, templates: list[Array], hints: Hints) -> list[Found]:
    """Return the hits on a page that is reduced already."""
    boxes, scores = [], []
    for template in templates:
        response = cv2.matchTemplate(page, template, cv2.TM_CCOEFF_NORMED)
        if response.max() >= LISTED:
            rows, columns = np.nonzero(
                (response >= LISTED) & (response >= cv2.dilate(response, np.ones((7, 7), np.uint8)))
            )
            height, width = (side - 2 * RIM for side in template.shape)
            boxes += [(x + RIM, y + RIM, width, height) for x, y in zip(columns.tolist(), rows.tolist(), strict=True)]
            scores += response[rows, columns].tolist()
    kept = [(boxes[number], scores[number]) for number in cv2.dnn.NMSBoxes(boxes, scores, 0.0, SAME_PLACE)]
    return [
        (name, np.array([x, y, x + w, y + h]) / hints.reduction, score, score >= ACCEPTED)
        for (x, y, w, h), score in kept
    ]


def main(folder: Path, hints: Hints, sheets: int | None) -> None:
    """Print the baseline's accuracy on the first sheets of a set."""
    drawings, truth = drawings_of(folder)[:sheets], read_truth(folder)
    templates = {path.stem: list(make_templates(read_grey(path), hints)) for path in examples_of(folder)}
    hits: dict[str, list[Found]] = {name: [] for name in templates}
    for path in drawings:
        page = reduced(read_grey(path), hints.reduction)
        for name in templates:
            hits[name] += scan_page(path.name, page, templates[name], hints)
    print(as_line(score_set({path.stem: truth[path.stem] for path in drawings}, hits)[0]))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(Path(sys.argv[1]), HINTS[sys.argv[2]], int(sys.argv[3]) if len(sys.argv) > 3 else None)
