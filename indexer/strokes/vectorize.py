"""Ink to strokes: the steps of this package in order."""

from typing import NamedTuple

import cv2

from indexer.arrays import Array
from indexer.strokes.cleanup import clean, measure_pen
from indexer.strokes.graph import Graph, build_graph
from indexer.strokes.lettering import find_components
from indexer.strokes.paths import IN_WORD, segments_of, trace_paths
from indexer.strokes.solids import find_cores, solid_radius
from indexer.strokes.thinning import MARGIN, centre_lines


class Strokes(NamedTuple):
    """What is drawn on a page."""

    ink: Array  #: mask, cleaned
    cores: Array  #: mask of the insides of solid areas
    pen: float  #: usual stroke width, pixels
    graph: Graph
    vertices: Array  #: VERTEX
    segments: Array  #: SEGMENT
    components: Array  #: COMPONENT


def vectorize(ink: Array, pen: float | None = None, radius: int | None = None) -> Strokes:
    """Find the strokes in a mask. Given a `pen`, the mask is taken to be clean already.

    `radius` overrides the one that tells solid areas from strokes.
    """
    padded = cv2.copyMakeBorder(ink, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT, value=0)
    if pen is None:
        padded = clean(padded)
        pen = measure_pen(padded)
    cores = find_cores(padded, pen, radius or solid_radius(pen))
    skeleton = cv2.subtract(padded, cores)
    centre_lines(skeleton, padded, round(pen) + 1)
    graph = build_graph(skeleton, pen, MARGIN)
    vertices = trace_paths(graph, pen)
    segments = segments_of(graph, vertices)
    components = find_components(segments, pen)
    segments["marks"] |= IN_WORD * (components["letters"] > 2)[segments["component"]]
    page = slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN)
    return Strokes(padded[page], cores[page], pen, graph, vertices, segments, components)
