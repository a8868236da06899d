"""A DXF layout as plain polylines and words. ezdxf expands blocks, applies line types and leaves out what is off."""

import functools
import math
import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from ezdxf.addons.drawing import RenderContext, config
from ezdxf.addons.drawing.backend import Backend
from ezdxf.addons.drawing.frontend import UniversalFrontend
from ezdxf.addons.drawing.pipeline import RenderPipeline2d
from ezdxf.entities import Body, Image, Insert, Underlay
from ezdxf.fonts.fonts import MonospaceFont
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.math import Vec2

from indexer.arrays import Array
from indexer.reading.page import Words
from indexer.reading.words import boxes_through

#: Shares of a curve's own size by which the polyline for it may stray, and the same for a letter.
CURVE_ERROR, LETTER_ERROR = 1 / 4000, 1 / 50
#: Share of a layout's size. Shorter dashes are lengthened, and closer hatching is solid: no plot would show them.
FINEST_PATTERN = 1 / 8000

#: A pen with no channel darker than this is white, which is for a dark screen, and plots black.
WHITE_PEN = 240

Kind = Literal["shape", "pattern", "text"]
Fill = Literal["opaque", "see-through"]
#: Red, green and blue, from 0 to 1.
Colour = tuple[float, ...]


class DxfPath(NamedTuple):
    """Lines, or one filled area."""

    outlines: list[Array]  #: each (n, 2), in the layout's coordinates
    fill: Fill | None
    colour: Colour  #: as it looks on white paper
    kind: Kind  #: a pattern is hatching or dashes
    entity: str  #: the handle of the layout's entity that draws it, or that starts its run of lines


@functools.cache
def _on_paper(colour: str, is_pen: bool) -> tuple[Colour, Fill]:
    """Return what "#rrggbb" or "#rrggbbaa" plots as."""
    *levels, alpha = bytes.fromhex(f"{colour}ff"[1:9])
    cover = alpha / 255 or 1.0  # no CAD program goes past 90% see-through, but some write 0 for "by layer"
    levels = [0, 0, 0] if is_pen and min(levels) >= WHITE_PEN else levels
    return tuple(1 - cover * (1 - level / 255) for level in levels), "opaque" if cover == 1 else "see-through"


class _Collector(Backend):
    """Keeps what ezdxf draws."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: list[DxfPath] = []
        self.lettering = False
        self._chain: list[tuple[float, float]] = []
        self._chain_properties: Any = None

    def _add(self, outlines: list[Array], properties: Any, filled: bool = False, pattern: bool = False) -> None:
        self.finalize()
        if outlines := [outline for outline in outlines if len(outline) > 1 and np.isfinite(outline).all()]:
            kind: Kind = "text" if self.lettering else "pattern" if pattern else "shape"
            is_pen = not filled or self.lettering or any(e.dxftype().endswith("POLYLINE") for e, _ in self.entity_stack)
            colour, fill = _on_paper(properties.color, is_pen)
            self.figures.append(DxfPath(outlines, fill if filled else None, colour, kind, properties.handle))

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
        if self._chain[-1:] != [(start.x, start.y)] or properties.color != self._chain_properties.color:
            self.finalize()
            self._chain, self._chain_properties = [(start.x, start.y)], properties
        self._chain.append((end.x, end.y))

    def draw_solid_lines(self, lines: Iterable[tuple[Vec2, Vec2]], properties: Any) -> None:
        self._add(list(np.array([(a.x, a.y, b.x, b.y) for a, b in lines]).reshape(-1, 2, 2)), properties, pattern=True)

    def draw_path(self, path: Any, properties: Any) -> None:
        self._add(self._flattened([path]), properties)

    def draw_filled_paths(self, paths: Iterable[Any], properties: Any) -> None:
        self._add(self._flattened(paths), properties, filled=True)

    def draw_filled_polygon(self, points: Any, properties: Any) -> None:
        self._add([points.np_vertices()], properties, filled=True)

    def finalize(self) -> None:
        """End the run of lines that follow on from each other."""
        if chain := self._chain:
            self._chain = []
            self._add([np.array(chain)], self._chain_properties)

    def _nothing(self, *_: Any, **__: Any) -> None:
        """Bare points mark places to snap to, and images are other files."""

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


def _point_style(document: Any) -> tuple[int, float]:
    """Return the marker of points, 0 for none but a dot; and its size, which follows the view unless it is positive."""
    style = document.header.get("$PDMODE", 0)
    return style if style > 1 else 0, document.header.get("$PDSIZE", 0)


def _why_not_drawn(entity: Any) -> str | None:
    """Name an entity whose content is in another file, or of a kind that ezdxf cannot draw."""
    if isinstance(entity, Insert) and (block := entity.block()) is not None and not len(block):
        head: Any = block.block
        return f"the external reference {head.dxf.xref_path or block.name!r}" if head.is_xref else None
    if isinstance(entity, Image | Underlay):
        link = entity.image_def if isinstance(entity, Image) else entity.get_underlay_def()
        return f"the linked file {link.dxf.filename!r}" if link else "a linked file"
    if entity.dxftype() == "POINT" and entity.doc and entity.dxf.layer.lower() != "defpoints":
        style, size = _point_style(entity.doc)
        return "the markers of points, whose size follows the view" if style and size <= 0 else None
    if isinstance(entity, Body):
        return "3D solids and regions"
    if entity.dxftype() == "ACAD_PROXY_ENTITY" and not entity.proxy_graphic:
        return "an add-on's objects"
    return "an embedded OLE object" if entity.dxftype() == "OLE2FRAME" else None


class _Frontend(UniversalFrontend):
    """Hides what is inserted on a frozen layer, and notes what cannot be drawn."""

    def __init__(self, document: Any, pipeline: _Pipeline, settings: config.Configuration) -> None:
        super().__init__(RenderContext(document), pipeline, settings)
        self._frozen = {layer.dxf.name.lower() for layer in document.layers if layer.is_frozen()}
        self.missing: dict[str, None] = {}

    def draw_entity(self, entity: Any, properties: Any) -> None:
        layer = properties.layer.lower()
        if layer not in self.ctx.layers:  # CAD gives such a layer colour 7; ezdxf's white would erase
            properties.color = properties.color.replace("#ffffff", "#000000")
        if isinstance(entity, Insert) and layer in self._frozen:
            return  # a layer that is only off hides just the parts that lie on it
        if name := _why_not_drawn(entity):
            self.missing[name] = None
        else:
            super().draw_entity(entity, properties)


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


def draw_layout(layout: Any) -> tuple[list[DxfPath], Words, list[str]]:
    """Return what a layout itself shows on white paper, and what is missing. Its views of the model are left out."""
    finest, collector = FINEST_PATTERN * _rough_size(layout), _Collector()
    style, size = _point_style(layout.doc)
    settings = config.Configuration(
        background_policy=config.BackgroundPolicy.WHITE,
        pdmode=style if size > 0 else 0,
        pdsize=size if size > 0 else 1,  # type: ignore[arg-type]  # ezdxf takes any number
        min_dash_length=finest,
        min_hatch_line_distance=finest,
        max_flattening_distance=finest,
        infinite_line_length=2 * finest / FINEST_PATTERN,
        hatching_timeout=math.inf,
    )
    pipeline = _Pipeline(collector)
    frontend = _Frontend(layout.doc, pipeline, settings)
    frontend.draw_layout(layout, filter_func=lambda entity: entity.dxftype() != "VIEWPORT")
    if pipeline.texts and isinstance(pipeline.text_engine.get_font(pipeline.default_font_face), MonospaceFont):
        frontend.missing["the shapes of its letters, as the machine that read it has no font"] = None
    return collector.figures, Words(np.concatenate(pipeline.boxes), pipeline.texts), [*frontend.missing]
