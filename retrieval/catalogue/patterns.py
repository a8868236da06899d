"""The tiled regions of an index's pages, each with a picture; and tiled regions by kind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from indexer.extraction import Source
from indexer.strokes.sheet import Sheet, ink_of
from retrieval.catalogue.pictures import TiledRegion
from retrieval.catalogue.shapes.families import DEFAULT_CUT, cut_families, grow_tree
from retrieval.catalogue.shapes.fourier import describe
from retrieval.catalogue.shapes.polygons import as_complex, extent
from retrieval.catalogue.shapes.textures import find_faces, find_textures
from retrieval.results.rendering import encode_png, render_square

#: Pixels. A larger page is read in windows of this side, which bounds the memory.
WINDOW = 8192
#: A pattern's picture has this many pixels along its side, and shows this many tiles along it.
PICTURE_SIDE, TILES_SHOWN = 72, 3


@dataclass(frozen=True)
class Tiling:
    """A tiled region, and a PNG file of some of its tiles."""

    region: TiledRegion
    picture: bytes


def find_tilings(sheet: Sheet, source: Source) -> Iterator[Tiling]:
    """Yield the tiled regions of a page."""
    for top in range(0, sheet.height, WINDOW):
        for left in range(0, sheet.width, WINDOW):
            ink = ink_of(sheet, left, top, min(left + WINDOW, sheet.width), min(top + WINDOW, sheet.height))
            for *rings, tiles in (texture.placed(complex(left, top)) for texture in find_textures(find_faces(ink))):
                span = max(PICTURE_SIDE, round(min(TILES_SHOWN * extent(rings[0]), extent(rings[1]))))
                corner = rings[0].mean() - span * (0.5 + 0.5j)
                picture = render_square(sheet, round(corner.real), round(corner.imag), span, PICTURE_SIDE)
                corners = (source.to_units(np.column_stack([ring.real, ring.imag] * 2)) for ring in rings)
                region = TiledRegion.of(source.drawing, source.page, tiles, *(xy[:, :2] @ [1, 1j] for xy in corners))
                yield Tiling(region, encode_png(picture))


def kinds_of_regions(regions: Sequence[TiledRegion]) -> list[list[int]]:
    """Return the numbers of the regions whose tiles are of one family of shapes, the kind with most tiles first."""
    if not regions:
        return []
    tiles = [as_complex(np.array(region.tile)) for region in regions]
    families, outliers = cut_families(
        grow_tree(describe([tile[tile != np.roll(tile, 1)] for tile in tiles]), "average"), DEFAULT_CUT
    )
    kinds = [sorted(family.members.tolist()) for family in families] + outliers[:, None].tolist()
    return sorted(kinds, key=lambda kind: -sum(regions[number].tiles for number in kind))
