"""An example, prepared for searching: its template and patch, and the probes that find places to try it."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Bytes, Ints
from indexer.errors import ExampleError
from indexer.reading.page import Box, Page
from indexer.strokes.cleanup import measure_pen
from retrieval.query.corner_probes import corner_probes
from retrieval.query.example_files import ExampleSource, blamed_on, label_of, read_picture
from retrieval.query.layers import OF_BODY, OF_TEXT, TONE, Layers, make_layers
from retrieval.query.memo import Memo
from retrieval.query.probes import Probes, stroke_probes
from retrieval.query.reference import Reference, make_reference
from retrieval.query.roles import BODY, LEAD, PAPER, STRAY, TEXT, assign_roles, role_chances
from retrieval.query.symmetry import find_symmetries
from retrieval.query.template import Template, make_template
from retrieval.query.working import WHOLE_DRAWING, Crop, crop_example, working_ink

#: Pixels. The smallest legible symbol has this longer side, and this much of it besides its leads.
SMALLEST_SYMBOL, SMALLEST_BODY = 12.0, 9.0
#: Pixels. A symbol is not legible either once a quarter of its strokes are nearer than this to the next.
CLOSEST_STROKES = 2.4
#: Pixels between its outermost strokes. A narrower symbol looks like a ragged line.
NARROWEST_BODY = 3.5
#: Whatever those limits say, a symbol is looked for down to this share of the example's own size.
LEAST_OF_OWN_SIZE = 0.72
#: Pixels. A smaller example still gets an answer, but its details are mostly lost.
SMALL_EXAMPLE = 20
#: Pixels. Thinner strokes have no two edges to tell apart, and are thickened.
THINNEST_PEN = 2.0
#: The pen is at most this share of the example's longer side; what is wider is a solid area.
WIDEST_PEN = 0.09
#: A symbol has no more edge than this many times its longer side. A picture with more is a piece of a drawing.
BUSIEST = 120
#: Lettering with less than this share of the body's ink is a scrap of something else.
LEAST_LETTERING = 0.04


class Example(NamedTuple):
    """Everything that a search needs of one example."""

    name: str
    template: Template
    reference: Reference
    layers: Layers
    probes: Probes
    smallest: float  #: the least scale at which it is legible: page pixels to one of the template
    zoom: float  #: template pixels to one unit of the example's file
    warnings: list[str]
    roles: Bytes  #: by pixel of the layers
    picture: Page  #: with dark ink, and less any wide margin
    crop_corner: Ints  #: where that starts in the picture that was given, and the shape of this
    given_shape: tuple[int, ...]
    plans: Memo  #: how its probes are looked up, by vocabulary


def _is_plain(template: Template) -> bool:
    """Say whether the whole symbol is one straight line, or a bare corner, rectangle or circle."""
    if min(cv2.minAreaRect(template.outline.astype(np.float32))[1]) < 2 * template.pen:
        return True
    points = np.column_stack([template.edges["u"], template.edges["v"]]).astype(np.float32)
    frame = cv2.boxPoints(cv2.minAreaRect(points))
    depth = max(cv2.pointPolygonTest(frame, point, True) for point in points.tolist())
    is_round = np.ptp(np.hypot(*points.T)) < 1.5 * template.pen + 0.05 * template.size
    return bool((is_round or depth < template.pen + 0.03 * template.size) and not template.lettered)


def _smallest_scale(template: Template, zoom: float) -> float:
    """Return the least scale at which the symbol can be told from a blot or a line."""
    spacing = np.quantile(template.edges["clearance"][template.edges["role"] == BODY], 0.25) + template.pen
    breadth = max(min(cv2.minAreaRect(template.body.astype(np.float32))[1]) - template.pen, 0.1 * template.size)
    limits = SMALLEST_SYMBOL / template.span, SMALLEST_BODY / template.size, CLOSEST_STROKES / spacing
    return float(min(max(*limits, NARROWEST_BODY / breadth), LEAST_OF_OWN_SIZE / zoom))


def _is_cut_through(roles: Array) -> bool:
    """Say whether strokes of the body, not all leads, run out of just one side of the border, in two places."""
    labels = cv2.connectedComponents((roles != PAPER).view(np.uint8))[1]
    joined = roles * np.isin(labels, labels[roles == BODY])
    sides = [side for side in (joined[0], joined[-1], joined[:, 0], joined[:, -1]) if side.any()]
    if len(sides) != 1 or np.isin(sides[0], (PAPER, LEAD)).all():
        return False
    return bool(np.diff(sides[0] != PAPER, prepend=False, append=False).sum() >= 4)


def _warnings(template: Template, roles: Array, zoom: float) -> list[str]:
    warnings = []
    if (across := template.span / zoom) < SMALL_EXAMPLE:
        warnings.append(f"it is only {across:.0f} pixels across, so details are lost; cut it from a sharper copy")
    if _is_plain(template):
        warnings.append("it is just a line, corner, rectangle or circle, which much else resembles; include more of it")
    elif _is_cut_through(roles):
        warnings.append("its border seems to cut through the symbol; box the whole of it, with a little margin")
    return warnings


def _working_roles(crop: Crop, tone: Array) -> tuple[Array, Array, float]:
    """Return each pixel's role at the working size, the chances of the roles, and the factor of enlargement."""
    ink, zoom = working_ink(crop)
    side = max(cv2.boundingRect(ink)[2:])
    if np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1]) > BUSIEST * side:
        raise ExampleError(WHOLE_DRAWING)
    chances = role_chances(tone, ink.shape)
    roles = assign_roles(ink, chances)
    if np.count_nonzero(roles == TEXT) < LEAST_LETTERING * np.count_nonzero(roles == BODY):
        roles[roles == TEXT] = BODY
    if pen_of(roles) < THINNEST_PEN:
        thickened = cv2.dilate(roles * (roles != STRAY), np.ones((3, 3), np.uint8))
        roles = np.where(roles == PAPER, thickened, roles)
    return roles, chances, zoom


def pen_of(roles: Array) -> float:
    """Return the width of the body's strokes."""
    body = (roles == BODY).view(np.uint8)
    return max(1.0, min(measure_pen(np.pad(body, 1)), WIDEST_PEN * max(cv2.boundingRect(body)[2:])))


def prepare_example(name: str, picture: Page) -> Example:
    """Prepare a picture, or raise ExampleError."""
    crop = crop_example(picture.grey)
    roles, chances, zoom = _working_roles(crop, tone := crop.tone)
    template, centre = make_template(roles, pen_of(roles))
    template = template._replace(symmetries=find_symmetries(template))
    layers, smallest = make_layers(tone, chances, centre, zoom), _smallest_scale(template, zoom)
    probes = (
        stroke_probes((roles == BODY) | (roles == LEAD), centre, template, smallest),
        corner_probes(layers, template, smallest),
    )
    window = crop.left, crop.top, crop.left + crop.grey.shape[1], crop.top + crop.grey.shape[0]
    colour = None if picture.colour is None else picture.colour[window[1] : window[3], window[0] : window[2]]
    return Example(
        name,
        template,
        make_reference(layers, template),
        layers,
        Probes._make(map(np.concatenate, zip(*probes, strict=True))),
        smallest,
        zoom * (picture.zoom_x * picture.zoom_y) ** 0.5,
        [f"{name}: {text}" for text in _warnings(template, roles, zoom)],
        roles,
        Page(crop.grey, *picture.frame.moved_to(window), colour=colour),
        np.array(window[:2]),
        picture.grey.shape,
        Memo(),
    )


def lettering_of(example: Example) -> tuple[Example, Array]:
    """Return an example's lettering as an example with no probes, and where its centre is from the symbol's."""
    roles = np.select([example.roles == TEXT, example.roles != PAPER], [BODY, STRAY], PAPER).astype(np.uint8)
    template, centre = make_template(roles, pen_of(roles))
    planes = np.zeros_like(example.layers.planes)
    planes[..., [TONE, OF_BODY]] = example.layers.planes[..., [TONE, OF_TEXT]]
    layers = example.layers._replace(planes=planes, centre=centre)
    lettering = example._replace(
        template=template, reference=make_reference(layers, template), layers=layers, roles=roles
    )
    return lettering._replace(smallest=0.0), centre - example.layers.centre


def load_example(source: ExampleSource, page: int | None = None, box: Box | None = None) -> Example:
    """Read and prepare an example: a whole picture, or a box, in the file's own units, on one of its pages."""
    picture = read_picture(source, page, box)
    with blamed_on(source):
        return prepare_example(Path(label_of(source)).name, picture)
