"""Probes for corner parts: the example's corners at a ladder of sizes, in each quarter turn and mirrored."""

import math

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.parts.corners import (
    APART,
    CELL,
    FRAME_LENGTH,
    PRESENT,
    REACH,
    as_signatures,
    cell_strengths,
    find_edges,
    find_peaks,
    less_texture,
    strongest_near,
)
from indexer.parts.frames import CORNER
from retrieval.query.layers import OF_BODY, OF_LEAD, OF_TEXT, TONE, Layers
from retrieval.query.probes import PROBE, Probes, distinct
from retrieval.query.template import Template
from retrieval.query.working import resized

#: The rungs of the ladder in an octave, and its ends: the body's mean side in the pixels of a level.
#: The example's own size, times a power of two, is always a rung, and the ladder reaches two rungs below it.
RUNGS, SIDES = 5, (12.0, 32.0)
#: One more rung of its own size lies below, down to this side: there fine hatching has blurred away.
SMALLEST_SIDE = 6.5
#: The corners of one rung that become probes: those with the most bits.
MOST_CORNERS = 4
#: A bit is required from this share of the strongest cell up, and forbidden below this one.
REQUIRED, FORBIDDEN = 0.5, 0.06
#: Shares of the size. A lead fades out between these distances from the body; bits are forbidden within the last.
LEAD_FADE, SURROUND = (0.15, 0.45), 0.16

_MARGIN = REACH + 3
_OFFSETS = CELL * (np.arange(8) - 3.5)
_TURNS, _FLIPS = np.tile(1j ** np.arange(4), 2), np.repeat([1, -1], 4)


def _turned_bits() -> Array:
    """Return (8, 256): for each way to lay the example, which of its bits each of the page's is."""
    word, row, column = np.indices((4, 8, 8)).reshape(3, 1, -1)
    cell = _TURNS[:, None] * (column - 3.5 + 1j * _FLIPS[:, None] * (row - 3.5)) + 3.5 + 3.5j
    direction = (2 * np.arange(8)[:, None] + _FLIPS[:, None] * word) % 4
    return np.rint(64 * direction + 8 * cell.imag + cell.real).astype(int)


_TURNED_BITS = _turned_bits()


def _pictures(layers: Layers, template: Template) -> Array:
    """Return (rows, columns, 4): the body, the leads, all the ink, and the lettering."""
    planes, (rows, columns) = layers.planes, layers.planes.shape[:2]
    left, top = np.rint([template.field_u, template.field_v] - layers.centre).astype(int)
    outside = template.field["outside"][top : top + rows, left : left + columns] / np.float32(template.size)
    fade = ((LEAD_FADE[1] - outside) / (LEAD_FADE[1] - LEAD_FADE[0])).clip(0, 1)
    body, lead, text = (planes[..., TONE] * (2 * planes[..., k] - 0.4).clip(0, 1) for k in (OF_BODY, OF_LEAD, OF_TEXT))
    return cv2.merge([body, lead * fade, np.ascontiguousarray(planes[..., TONE]), text])


def _rung(
    pictures: Array, centre: Array, template: Template, pen: float, zoom: float, exact: bool
) -> tuple[Array, Array, Array, Array]:
    """Return the corners at one size, on the template; their cells in use; their required and forbidden bits."""
    small = resized(pictures, zoom)
    zooms, (body, lead, whole, text) = np.divide(small.shape[1::-1], pictures.shape[1::-1]), cv2.split(small)

    def padded(picture: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        return cv2.copyMakeBorder(picture, _MARGIN, _MARGIN, _MARGIN, _MARGIN, border, value=0)

    stray = np.maximum(whole - body - lead - text, 0)  # a background is likely to go on past the border
    beyond = padded(stray, cv2.BORDER_REFLECT) - padded(stray)
    own = padded(body) + padded(lead, cv2.BORDER_REPLICATE)
    edges, all_edges = (find_edges(each, pen * zoom) for each in (own, np.maximum(own, padded(whole)) + beyond))
    peaks = find_peaks(edges, REACH, 2)
    if exact or template.lettered:  # as the page that it was cut from has them
        peaks = np.unique(np.concatenate([peaks, find_peaks(all_edges, REACH, APART)]), axis=0)
    places = (peaks - _MARGIN) / zooms - centre
    near = template.field_at(*places.T)["outside"] * zoom <= 2
    peaks, places = peaks[near], places[near]
    cells, textured = cell_strengths(edges, peaks), cell_strengths(all_edges, peaks)
    all_cells = less_texture(textured)
    required = np.minimum(cells, all_cells) > REQUIRED * strongest_near(all_cells)
    u, v = np.broadcast_arrays(
        places[:, 0, None, None] + _OFFSETS / zoom, places[:, 1, None, None] + _OFFSETS[:, None] / zoom
    )
    within = template.field_at(u, v)["outside"] <= SURROUND * template.size + 1 / zoom
    if template.lettered:  # a page may have other lettering there
        lettering = cv2.dilate(padded(text), np.ones((7, 7), np.uint8))
        x, y = (peaks[:, k, None] + _OFFSETS.astype(int) for k in range(2))
        within &= lettering[y[:, :, None], x[:, None]] < 0.1
    forbidden = (textured < FORBIDDEN * strongest_near(all_cells)) & within[:, None]
    crowding = (all_cells > PRESENT * strongest_near(all_cells)).any(axis=1).sum(axis=(1, 2))
    best = np.argsort(-required.sum(axis=(1, 2, 3)), kind="stable")[: MOST_CORNERS * (1 + exact)]
    return places[best], crowding[best], required[best].reshape(-1, 256), forbidden[best].reshape(-1, 256)


def corner_probes(layers: Layers, template: Template, smallest: float) -> Probes:
    """Return the probes for every scale from `smallest` up."""
    pictures, found = _pictures(layers, template), []
    side = math.sqrt(np.prod(np.maximum(np.ptp(template.body, axis=0), template.size / 3))) / layers.zoom
    pen = 2.5 * float(pictures[..., 0].sum()) / template.perimeter  # as if it were black
    first, last = (RUNGS * math.log2(end / side) for end in SIDES)
    rungs = range(min(-2, math.ceil(first)), math.floor(last) + 1)
    coarser = (rungs[0] - 1) // RUNGS * RUNGS
    for rung in [*rungs, coarser] if side * 2 ** (coarser / RUNGS) >= SMALLEST_SIDE else rungs:
        zoom = 2 ** (rung / RUNGS) / layers.zoom
        places, crowding, required, forbidden = _rung(pictures, layers.centre, template, pen, zoom, rung % RUNGS == 0)
        frames = np.zeros((len(places), 8), PROBE)
        frames["x"], frames["y"], frames["flip"], frames["kind"] = places[:, :1], places[:, 1:], _FLIPS, CORNER
        frames["ux"], frames["uy"] = _TURNS.real * FRAME_LENGTH / zoom, _TURNS.imag * FRAME_LENGTH / zoom
        frames["own_cells"] = crowding[:, None] * (rung % RUNGS == 0)
        frames["shortest"], frames["longest"] = smallest * FRAME_LENGTH / zoom, np.inf
        frames["sketch"], keep = zoom * template.span, distinct(frames.ravel(), template.symmetries)
        keep[::8] |= rung % RUNGS == 0  # a symmetry may be only rough, and these are exact
        found.append(
            Probes(
                frames.ravel()[keep], *(as_signatures(bits[:, _TURNED_BITS])[keep] for bits in (required, forbidden))
            )
        )
    return Probes(*map(np.concatenate, zip(*found, strict=True)))
