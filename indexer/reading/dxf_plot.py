"""Figures to a page. A DXF has no paper, so the extent and the scale of its plot follow from what is drawn."""

import io
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pikepdf

from indexer.arrays import Array
from indexer.reading.dxf_figures import DxfPath
from indexer.reading.page import Box, Frame, Page, Words
from indexer.reading.pdfium import open_document, paint_page
from indexer.reading.rendering import A0_PIXELS, LEGIBLE_LETTER, render, usual_letter

#: Pixels. Every line is drawn this wide, whatever its weight, and this much paper is left round the figures.
PEN, MARGIN = 2.5, 16
#: Pixels. The longer side of a plot is as a rule at least that of A4 at 300 dpi, and that of a lone symbol is this.
SHEET_SIDE, SYMBOL_SIDE = 3500, 200
#: More figures than this would merge at a symbol's size.
MOST_IN_SYMBOL = 500
#: A sparse sheet is plotted smaller, or its pen would be a hair: this share of its shapes are within this many pixels.
SMALLEST_SHARE, SMALLEST_SHAPE = 0.02, 40.0
#: This share of the shapes may be smaller than this many pixels.
SMALL_SHARE, SMALL_SHAPE = 0.25, 8.0
#: Pixels. Small shapes enlarge a plot up to A0, but no further; the usual shape or letter does so up to this.
MOST_PLOTTED = 400e6
#: Figures are apart if the gap is this many times the lesser side's size, and this many times the usual shape's.
FAR_APART, FAR_IN_SHAPES = 3.0, 300.0


class Plot(NamedTuple):
    """The figures of one page."""

    figures: list[DxfPath]
    boxes: Array  #: (n, 4), round each figure
    words: Words


def _sides(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).max(axis=-1))


def _round_all(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _split(boxes: Array, least_gap: float) -> Array | None:
    """Return a mask of the boxes on one side of a gap that dwarfs a side, or of the lines that dwarf the rest."""
    sides = _sides(boxes)

    def extent(chosen: Array) -> float:
        chosen = chosen & (sides <= least_gap)
        return float(_sides(_round_all(boxes[chosen]))) if chosen.any() else 0.0

    for axis in (0, 1):
        order = np.argsort(boxes[:, axis], kind="stable")
        gaps = boxes[order[1:], axis] - np.maximum.accumulate(boxes[order[:-1], axis + 2])
        before = np.isin(np.arange(len(boxes)), order[: gaps.argmax() + 1])
        smaller, larger = sorted((extent(before), extent(~before)))
        # Strays lie in all directions, so the larger side may yet exceed the gap.
        if gaps.max() > max(least_gap, FAR_APART * smaller, larger / FAR_APART):
            return before
    long = sides > max(least_gap, FAR_APART**2 * extent(sides >= 0))
    return long if long.any() and not long.all() else None


def plots_of(figures: list[DxfPath], words: Words) -> list[Plot]:
    """Return one plot for each group of figures far from the others, fullest first."""
    if not figures:
        return []
    points = [np.concatenate(figure.outlines) for figure in figures]
    starts, joined = np.cumsum([0, *map(len, points[:-1])]), np.concatenate(points)
    boxes = np.hstack([np.minimum.reduceat(joined, starts), np.maximum.reduceat(joined, starts)])
    sides = _sides(boxes)
    if not sides.any():
        return []
    least_gap = FAR_IN_SHAPES * float(np.quantile(sides[sides > 0], 0.75, method="lower"))
    groups, waiting = [], [np.arange(len(figures))]
    while waiting:
        group = waiting.pop()
        if len(group) > 1 and (side := _split(boxes[group], least_gap)) is not None:
            waiting += [group[side], group[~side]]
        elif sides[group].any():
            groups.append(group)
    groups.sort(key=lambda group: (-len(group), group[0]))
    return [Plot([figures[number] for number in group], boxes[group], words) for group in groups]


def _sheet_zoom(plot: Plot, extent: Array) -> float:
    """Return the pixels to a unit at which the small shapes and the lettering are legible."""
    sides, side = _sides(plot.boxes), float(extent.max())
    shapes = sides[np.array([figure.kind == "shape" for figure in plot.figures]) & (sides > 0)]
    smallest, small, usual = np.quantile(shapes if len(shapes) else [side], [SMALLEST_SHARE, SMALL_SHARE, 0.75])
    letter = usual_letter(plot.words) or side
    area = side * max(float(extent.min()), side / 10)
    wanted = min(max(SMALL_SHAPE / small, LEGIBLE_LETTER / letter), math.sqrt(A0_PIXELS / area))
    needed = min(LEGIBLE_LETTER / min(usual, letter), math.sqrt(MOST_PLOTTED / area))
    return float(max(min(SHEET_SIDE / side, SMALLEST_SHAPE / smallest), SYMBOL_SIDE / side, wanted, needed))


def frame_of(plot: Plot, unit: str, as_symbol: bool = False) -> tuple[Frame, tuple[int, int]]:
    """Return how a plot's pixels relate to the layout, and its width and height in them."""
    whole = _round_all(plot.boxes)
    extent = whole[2:] - whole[:2]
    small = as_symbol and len(plot.figures) <= MOST_IN_SYMBOL
    zoom = SYMBOL_SIDE / float(extent.max()) if small else _sheet_zoom(plot, extent)
    width, height = (math.ceil(round(side * zoom, 3)) + 2 * MARGIN for side in extent.tolist())
    left, top = float(whole[0]) - MARGIN / zoom, float(whole[3]) + MARGIN / zoom
    return Frame(unit, zoom, zoom, left, top, y_up=True), (width, height)


def _is_mask(figure: DxfPath) -> bool:
    return figure.fill == "opaque" and figure.kind != "text" and min(figure.colour) > 0


def _palest_first(figures: Sequence[DxfPath]) -> Iterator[DxfPath]:
    """Keep the order of pale opaque areas, but between them let no pale line cut darker ink, as on a pen plotter."""
    for masks, run in groupby(figures, _is_mask):
        yield from sorted(run, key=lambda figure: 0 if masks else -min(figure.colour))


def _as_pdf(figures: Sequence[DxfPath], frame: Frame, size: tuple[int, int]) -> bytes:
    """Return a PDF of one point to a pixel, so that a DXF's lines come out just as those of its plot would."""
    commands, corner = [f"1 0 0 1 0 {size[1]} cm 1 J 1 j {PEN} w"], np.array([frame.left, frame.top])
    for figure in _palest_first(figures):
        commands.append("{:.3f} {:.3f} {:.3f} ".format(*figure.colour) + ("rg" if figure.fill else "RG"))
        if figure.fill == "see-through":
            commands.append("q /Tint gs")
        for outline in figure.outlines:
            numbers = ((outline - corner) * frame.zoom_x).ravel().tolist()
            commands.append(("%.2f %.2f m" + " %.2f %.2f l" * (len(outline) - 1)) % tuple(numbers))
        commands.append({None: "S", "opaque": "f*", "see-through": "f* Q"}[figure.fill])
    document, file = pikepdf.new(), io.BytesIO()
    page = document.add_blank_page()
    page.obj.MediaBox, page.obj.Contents = [0, 0, *size], document.make_stream("\n".join(commands).encode())
    page.obj.Resources = {"/ExtGState": {"/Tint": {"/BM": pikepdf.Name.Multiply}}}
    document.save(file, compress_streams=False)
    return file.getvalue()


def render_plot(plot: Plot, frame: Frame, size: tuple[int, int], box: Box | None) -> Page:
    """Return a plot as a page, or just a box of it."""
    with open_document(_as_pdf(plot.figures, frame, size)) as document:
        return render(partial(paint_page, document[0], size), size, frame, plot.words, box)
