"""An example, prepared for searching: its model, and the probes that find places to try it."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError
from indexer.reading.page import Box
from indexer.strokes.cleanup import clean, measure_pen
from indexer.strokes.ink import WINDOW, dark_on_light, find_ink
from retrieval.query.example_files import ExampleSource, blamed_on, label_of, read_picture
from retrieval.query.model import BODY, Model, make_model
from retrieval.query.probes import Probes, make_probes
from retrieval.query.roles import Roles, assign_roles
from retrieval.query.symmetry import find_symmetries

#: Pixels. The smallest legible symbol has this longer side, and this much of it besides its leads.
SMALLEST_SYMBOL, SMALLEST_BODY = 12.0, 9.0
#: Pixels. A symbol is not legible either once a quarter of its strokes are nearer than this to the next.
CLOSEST_STROKES = 3.0
#: Pixels between its outermost strokes. A narrower symbol looks like a ragged line.
NARROWEST_BODY = 4.0
#: Pixels. A smaller example still gets an answer, but its details are mostly lost.
SMALL_EXAMPLE = 20
#: Pixels. An example is enlarged or reduced until its longer side is in this range.
WORKING_SIDES = (128, 400)
#: Pixels. Thinner strokes have no two edges to tell apart, and are thickened.
THINNEST_PEN = 2.0
#: The pen is at most this share of the example's longer side; what is wider is a solid area.
WIDEST_PEN = 0.07
#: A symbol has no more edge than this many times its longer side. A picture with more is a piece of a drawing.
BUSIEST = 120
#: Nor has it this many separate pieces of ink, if it is more than this many pixels long.
MOST_PIECES, LARGE_EXAMPLE = 200, 800
#: The border of an example may cut this many strokes, which are then taken for wires, without a warning.
MOST_WIRES = 8

_WHOLE_DRAWING = "it looks like a whole drawing, not one symbol; give a box round the symbol"


class Example(NamedTuple):
    """Everything that a search needs of one example."""

    name: str
    model: Model
    probes: Probes
    smallest: float  #: the least scale at which it is legible: page pixels to one of the model
    zoom: float  #: model pixels to one unit of the example's file
    warnings: list[str]


def working_ink(grey: Array, longest: int = WORKING_SIDES[1]) -> tuple[Array, float]:
    """Return the example's ink at the working size, less any wide blank margin, and the factor of enlargement."""
    grey = dark_on_light(grey)
    ink = clean(np.pad(find_ink(grey), 1))[1:-1, 1:-1]
    x, y, width, height = cv2.boundingRect(ink)
    if (side := max(width, height)) == 0:
        raise ExampleError("it is blank; show a picture of one symbol")
    if side < SMALLEST_SYMBOL * 2 / 3:
        raise ExampleError(f"its ink is only {width} x {height} pixels; cut the symbol from a larger or sharper copy")
    margin = 4 + side // 8
    near = slice(max(0, y - margin), y + height + margin), slice(max(0, x - margin), x + width + margin)
    grey, ink = np.ascontiguousarray(grey[near]), np.ascontiguousarray(ink[near])
    if side < WORKING_SIDES[0]:
        zoom = -(-WORKING_SIDES[0] // side)  # a whole number keeps equal strokes equal
        larger = find_ink(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR), WINDOW * zoom | 1)
        unspeckled = cv2.resize(
            cv2.dilate(ink, np.ones((3, 3), np.uint8)), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST
        )
        return (larger & unspeckled if (larger & unspeckled).any() else unspeckled), zoom
    if side > longest:
        if side > LARGE_EXAMPLE and cv2.connectedComponents(ink)[0] > MOST_PIECES:  # reduced, they would merge
            raise ExampleError(_WHOLE_DRAWING)
        shrink = longest / side
        size = [max(1, round(length * shrink)) for length in ink.shape[::-1]]
        smaller = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
        return cv2.threshold(smaller, 255 * shrink * 0.4, 255, cv2.THRESH_BINARY)[1], shrink
    return ink, 1.0


def _is_plain(model: Model) -> bool:
    """Say whether the whole symbol is one straight line, or one bare circle."""
    if min(cv2.minAreaRect(model.outline.astype(np.float32))[1]) < 2 * model.pen:
        return True
    radii = np.hypot(model.edges["u"], model.edges["v"])
    return bool(np.ptp(radii) < 1.5 * model.pen + 0.05 * model.size)


def _smallest_scale(model: Model) -> float:
    """Return the least scale at which the symbol can be told from a blot or a line."""
    spacing = np.quantile(model.edges["clearance"][model.edges["role"] == BODY], 0.25) + model.pen
    breadth = max(min(cv2.minAreaRect(model.body.astype(np.float32))[1]) - model.pen, 0.1 * model.size)
    return float(
        max(
            SMALLEST_SYMBOL / model.span,
            SMALLEST_BODY / model.size,
            CLOSEST_STROKES / spacing,
            NARROWEST_BODY / breadth,
        )
    )


def _warnings(model: Model, roles: Roles, zoom: float) -> list[str]:
    warnings = []
    if model.span / zoom < SMALL_EXAMPLE:
        warnings.append(
            f"it is only {model.span / zoom:.0f} pixels across, so details are lost; cut it from a sharper copy"
        )
    if _is_plain(model):
        warnings.append("it is just a line or a circle, which much else resembles; include more of the symbol")
    elif roles.cut_through or roles.wires.sum() > MOST_WIRES:
        warnings.append("its border seems to cut through the symbol; box the whole of it, with a little margin")
    return warnings


def _prepare(name: str, grey: Array, pixels_per_unit: float) -> Example:
    ink, zoom = working_ink(grey)
    side = max(cv2.boundingRect(ink)[2:])
    if np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1]) > BUSIEST * side:
        raise ExampleError(_WHOLE_DRAWING)
    if (pen := measure_pen(np.pad(ink, 1))) < THINNEST_PEN:
        ink = cv2.dilate(ink, np.ones((3, 3), np.uint8))
        pen = measure_pen(np.pad(ink, 1))
    pen = min(pen, WIDEST_PEN * side)
    roles = assign_roles(ink, pen)
    model, centre = make_model(roles.picture, roles.leads, roles.wires, pen)
    smallest = _smallest_scale(model)
    model = model._replace(symmetries=find_symmetries(model))
    probes = make_probes(roles.bare, centre, model, smallest * model.span)
    return Example(
        name,
        model,
        probes,
        smallest,
        zoom * pixels_per_unit,
        [f"{name}: {text}" for text in _warnings(model, roles, zoom)],
    )


def load_example(source: ExampleSource, page: int | None = None, box: Box | None = None) -> Example:
    """Read and prepare an example: a whole picture, or a box, in the file's own units, on one of its pages."""
    picture = read_picture(source, page, box)
    with blamed_on(source):
        return _prepare(Path(label_of(source)).name, picture.grey, (picture.zoom_x * picture.zoom_y) ** 0.5)
