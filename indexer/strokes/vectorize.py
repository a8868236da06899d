"""Ink to strokes: the steps of this package in order."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Bytes, Records
from indexer.strokes.bands import by_bands
from indexer.strokes.cleanup import clean, measure_pen
from indexer.strokes.graph import Graph, build_graph
from indexer.strokes.lettering import find_components
from indexer.strokes.paths import IN_WORD, segments_of, trace_paths
from indexer.strokes.solids import find_cores, solid_radius
from indexer.strokes.thinning import MARGIN, centre_lines


class Strokes(NamedTuple):
    """What is drawn on a page."""

    ink: Bytes  #: mask, cleaned
    cores: Array  #: 1 inside solid areas
    pen: float  #: usual stroke width, pixels
    graph: Graph
    vertices: Records  #: VERTEX
    segments: Records  #: SEGMENT
    components: Records  #: COMPONENT


def _clean_band(band: Array) -> Array:
    band[0] = band[-1] = 0  # the paper that `clean` needs all round
    return clean(band)


def vectorize(ink: Array, pen: float | None = None, radius: int | None = None) -> Strokes:
    """Find the strokes in a mask. Given a `pen`, the mask is taken to be clean already.

    `radius` overrides the one that tells solid areas from strokes.
    """
    padded: Array = cv2.copyMakeBorder(ink, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT, value=0)
    del ink  # On a huge page every mask counts: no more than three are held at once.
    if pen is None:
        padded = by_bands(_clean_band, padded)
        pen = measure_pen(padded)
    cores = by_bands(lambda band: find_cores(band, pen, radius or solid_radius(pen)), padded)
    packed_cores = np.packbits(cores)
    skeleton = cv2.subtract(padded, cores, dst=cores)
    centre_lines(skeleton, padded, round(pen) + 1)
    graph = build_graph(skeleton, pen, MARGIN)
    del skeleton, cores
    cores = np.unpackbits(packed_cores, count=padded.size).reshape(padded.shape)
    vertices = trace_paths(graph, pen)
    segments = segments_of(graph, vertices)
    components = find_components(segments, pen)
    segments["marks"] |= IN_WORD * (components["letters"] > 2)[segments["component"]]
    page = slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN)
    return Strokes(padded[page], cores[page], pen, graph, vertices, segments, components)
