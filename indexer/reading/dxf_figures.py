"""A DXF layout as plain polylines and words. ezdxf expands blocks, applies line types and leaves out what is off."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from ezdxf.addons.drawing import RenderContext, config
from ezdxf.addons.drawing.backend import Backend
from ezdxf.addons.drawing.frontend import UniversalFrontend
from ezdxf.addons.drawing.pipeline import RenderPipeline2d
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.math import Vec2

from indexer.arrays import Array
from indexer.reading.page import Words
from indexer.reading.words import boxes_through

#: Shares of a curve's own size by which the polyline for it may stray, and the same for a letter.
CURVE_ERROR, LETTER_ERROR = 1 / 4000, 1 / 50
#: Share of a layout's size. Shorter dashes are lengthened, and closer hatching is solid: no plot would show them.
FINEST_PATTERN = 1 / 8000

Kind = Literal["shape", "pattern", "text"]


class DxfPath(NamedTuple):
    """Lines, or one filled area."""

    outlines: list[Array]  #: each (n, 2), in the layout's coordinates
    fill: str | None  #: "#rrggbb"
    kind: Kind  #: a pattern is hatching or dashes
    entity: str  #: the handle of the layout's entity that draws it, or that starts its run of lines


class _Collector(Backend):
    """Keeps what ezdxf draws."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: list[DxfPath] = []
        self.lettering = False
        self._chain: list[tuple[float, float]] = []
        self._chain_entity = ""

    def _add(self, outlines: list[Array], fill: str | None, entity: str, pattern: bool = False) -> None:
        self.finalize()
        if outlines := [outline for outline in outlines if len(outline) > 1 and np.isfinite(outline).all()]:
            kind: Kind = "text" if self.lettering else "pattern" if pattern else "shape"
            self.figures.append(DxfPath(outlines, fill, kind, entity))

    def _flattened(self, paths: Iterable[Any]) -> list[Array]:
        outlines = []
        for path in (part for whole in paths for part in whole.sub_paths()):
            points = path.np_vertices()
            if path.has_curves and 0 < (size := float(np.ptp(points, axis=0).max())) < math.inf:
                # Far from the origin, rounding would keep the halving of a curve from ever being done.
                error = max(size * (LETTER_ERROR if self.lettering else CURVE_ERROR), abs(points).max() * 1e-12)
                points = np.array([(point.x, point.y) for point in path.flattening(error, segments=2)])
            outlines.append(points)
        return outlines

    def draw_line(self, start: Vec2, end: Vec2, properties: Any) -> None:
        if self._chain[-1:] != [(start.x, start.y)]:
            self.finalize()
            self._chain, self._chain_entity = [(start.x, start.y)], properties.handle
        self._chain.append((end.x, end.y))

    def draw_solid_lines(self, lines: Iterable[tuple[Vec2, Vec2]], properties: Any) -> None:
        self._add(
            list(np.array([(a.x, a.y, b.x, b.y) for a, b in lines]).reshape(-1, 2, 2)), None, properties.handle, True
        )

    def draw_path(self, path: Any, properties: Any) -> None:
        self._add(self._flattened([path]), None, properties.handle)

    def draw_filled_paths(self, paths: Iterable[Any], properties: Any) -> None:
        self._add(self._flattened(paths), properties.color[:7], properties.handle)

    def draw_filled_polygon(self, points: Any, properties: Any) -> None:
        self._add([points.np_vertices()], properties.color[:7], properties.handle)

    def finalize(self) -> None:
        """End the run of lines that follow on from each other."""
        if chain := self._chain:
            self._chain = []
            self._add([np.array(chain)], None, self._chain_entity)

    def _nothing(self, *_: Any, **__: Any) -> None:
        """Points mark places to snap to, and images are other files."""

    draw_point = draw_image = set_background = clear = _nothing


class _Pipeline(RenderPipeline2d):
    """Notes the words as they are drawn."""

    def __init__(self, collector: _Collector) -> None:
        super().__init__(collector)
        self._collector = collector
        self.texts: list[str] = []
        self.boxes = [np.empty((0, 4))]

    def draw_text(self, text: str, transform: Any, properties: Any, cap_height: float, dxftype: str = "TEXT") -> None:
        text, face = decode_dxf_unicode(text), properties.font or self.default_font_face
        self._collector.finalize()
        self._collector.lettering = True
        super().draw_text(text, transform, properties, cap_height, dxftype)
        self._collector.lettering = False
        matrix = np.array([transform.get_row(row)[:2] for row in (0, 1, 3)]).T
        for word in re.finditer(r"\S+", text):
            end, width = (
                self.text_engine.get_text_line_width(some, face, cap_height) for some in (text[: word.end()], word[0])
            )
            self.texts.append(word[0])
            self.boxes.append(boxes_through(np.array([end - width, 0, end, cap_height]), matrix))


def _rough_size(layout: Any) -> float:
    """Return the size of a layout by a point of each entity, without drawing it. Strays do not count."""
    points = []
    for entity in layout:
        if entity.dxftype() == "LWPOLYLINE":
            points += list(entity.vertices())
        points += [
            tuple(entity.dxf.get(name))[:2] for name in ("start", "end", "center", "insert") if entity.dxf.hasattr(name)
        ]
    spread = np.diff(np.quantile(points, [0.1, 0.9], axis=0, method="nearest"), axis=0).max() if points else 0
    return float(spread) if 0 < spread < math.inf else 1.0


def draw_layout(layout: Any) -> tuple[list[DxfPath], Words]:
    """Return what a layout itself shows on white paper. Its views of the model are left out."""
    finest, collector = FINEST_PATTERN * _rough_size(layout), _Collector()
    settings = config.Configuration(
        background_policy=config.BackgroundPolicy.WHITE,
        image_policy=config.ImagePolicy.IGNORE,
        pdmode=0,
        pdsize=1,
        min_dash_length=finest,
        min_hatch_line_distance=finest,
        max_flattening_distance=finest,
        infinite_line_length=2 * finest / FINEST_PATTERN,
        hatching_timeout=math.inf,
    )
    pipeline = _Pipeline(collector)
    frontend = UniversalFrontend(RenderContext(layout.doc), pipeline, settings)
    frontend.draw_layout(layout, filter_func=lambda entity: entity.dxftype() not in ("VIEWPORT", "OLE2FRAME"))
    return collector.figures, Words(np.concatenate(pipeline.boxes), pipeline.texts)
