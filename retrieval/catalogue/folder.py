"""The catalogue of a folder of vector files: its closed shapes, in families."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from indexer.arrays import Array
from indexer.errors import DrawingError, ExampleError, UsageError
from indexer.locations import shown
from indexer.reading.archive import Skipped, list_archive
from indexer.reading.drawings import read_file
from indexer.reading.page import Box
from retrieval.catalogue.files import chosen, save_document, save_into
from retrieval.catalogue.patterns import kinds_of_regions
from retrieval.catalogue.pictures import PRECISION, TiledRegion, path_data, svg_of
from retrieval.catalogue.shapes.families import DEFAULT_CUT, Tree, cut_families, grow_tree, medoids_of_nodes
from retrieval.catalogue.shapes.fourier import describe
from retrieval.catalogue.shapes.polygons import box_of, signed_area, simplify
from retrieval.catalogue.shapes.vector_pages import VectorPage, read_vector_pages
from retrieval.recognition.hierarchy import check_linkage

#: The viewer ranks shapes by descriptors with this many decimals.
DESCRIPTOR_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Shape:
    """A closed outline, and where it is drawn."""

    drawing: str
    page: int
    element: str  #: an SVG element's id or "path[3]", a DXF entity's handle, or a PDF page's "path[3]"
    polygon: Array = field(repr=False)  #: complex x + iy in the file's units, with y down
    y_up: bool = field(repr=False)

    @property
    def box(self) -> Box:
        """The box round it, in the file's own coordinates."""
        return box_of(self.polygon.conj() if self.y_up else self.polygon)

    def to_dict(self) -> dict[str, Any]:
        """Return where it is."""
        box = [float(f"{value:.9g}") for value in self.box]
        return {"drawing": self.drawing, "page": self.page, "element": self.element, "box": box}

    def to_svg(self) -> str:
        """Return an SVG file of the shape alone."""
        return svg_of(self.polygon)


@dataclass(frozen=True, eq=False)
class Family:
    """Shapes that are alike."""

    size: int
    medoid: Shape  #: the member nearest their centre
    spread: float  #: the dissimilarity at which the last of them joined
    members: list[Shape] = field(repr=False)  #: by distance from their centre
    _mean: Callable[[], Array] = field(repr=False)

    @cached_property
    def mean(self) -> Array:
        """The members' mean string: a complex polygon round 0, with a root mean square radius of 1."""
        return self._mean()


class ShapeCatalogue:
    """The closed shapes of some vector files.

    Attributes:
        shapes: All of them, in the order of their files.
        clusters: The families at the present `cut`, largest first.
        outliers: The shapes that the cut leaves alone.
        cophenetic: How true the tree is to the dissimilarities, up to 1; None if there is nothing to compare.
        grain: 0, unless there are so many shapes that those within this dissimilarity share a leaf of the tree.
        open_paths: The number of outlines that enclose nothing, and so are no shapes.
        textures: The tiled regions.
        images: The number of drawings that are pixels, and so have no outlines.
        skipped: The files that could not be read, each with its `drawing` and the `reason`.
    """

    def __init__(
        self, pages: list[VectorPage], images: int, skipped: list[Skipped], cut: float | None, linkage: str
    ) -> None:
        self._pages, self.images, self.skipped = pages, images, skipped
        self.shapes = [shape for page in pages for shape in _shapes_of(page)]
        self.open_paths = sum(len(page.paths) for page in pages)
        self.textures = [
            TiledRegion.of(page.drawing, page.page, tiles, *(ring.conj() if page.y_up else ring for ring in rings))
            for page in pages
            for *rings, tiles in page.textures
        ]
        self._tree: Tree = grow_tree(describe([shape.polygon for shape in self.shapes]), linkage)
        self.cophenetic, self.grain = self._tree.cophenetic, self._tree.grain
        self._cut_at(DEFAULT_CUT if cut is None else cut)

    def _cut_at(self, cut: float) -> None:
        check_cut(cut)
        families, outliers = cut_families(self._tree, cut)
        heights = np.append(np.zeros(len(self._tree.leaves)), self._tree.links[:, 2])
        self.cut, self.outliers, self.clusters = cut, [self.shapes[index] for index in outliers], list[Family]()
        for indices, node in families:
            members = [self.shapes[index] for index in indices]
            mean = partial(self._mean_of, node, members[0])
            self.clusters.append(Family(len(members), members[0], round(float(heights[node]), 6), members, mean))

    def at(self, cut: float) -> Self:
        """Return the catalogue with its tree cut at another dissimilarity."""
        other = copy.copy(self)
        other._cut_at(cut)
        return other

    def _means(self, nodes: Sequence[int], medoids: Iterable[Shape]) -> list[Array]:
        """Return the means of some nodes, each turned as its medoid is."""
        from retrieval.catalogue.shapes.mean_string import as_mean, laid_on, means_of_nodes  # numba is slow to import

        weights = np.bincount(self._tree.leaf_of).tolist()
        leaves = [
            (self.shapes[shape].polygon, weight) for shape, weight in zip(self._tree.leaves, weights, strict=True)
        ]
        means, standard = means_of_nodes(leaves, self._tree.links, nodes), cache(lambda shape: as_mean(shape.polygon))
        return [
            laid_on(means[node].polygon, standard(medoid).polygon) for node, medoid in zip(nodes, medoids, strict=True)
        ]

    def _mean_of(self, node: int, medoid: Shape) -> Array:
        return self._means([node], [medoid])[0]

    def like(self, given: Shape | str | os.PathLike[str], top: int | None = None) -> list[tuple[Shape, float]]:
        """Return the shapes with their dissimilarity to a given one, the most alike first.

        A vector file stands for its largest shape, and "file.svg#element" for the largest of that element.
        """
        if top is not None and top < 1:
            raise UsageError(f"top must be at least 1, not {top}")
        shape = given if isinstance(given, Shape) else load_shape(given)
        distances = np.linalg.norm(self._tree.descriptors - describe([shape.polygon]), axis=1).round(6)
        return [(self.shapes[index], float(distances[index])) for index in np.argsort(distances, kind="stable")[:top]]

    def to_dict(self) -> dict[str, Any]:
        """Return what `symspot shapes --format json` prints."""
        clusters = [
            {"size": family.size, "spread": family.spread, "medoid": members[0], "members": members}
            for family in self.clusters
            for members in [[shape.to_dict() for shape in family.members]]
        ]
        return {
            "cophenetic": self.cophenetic,
            "cut": self.cut,
            "shapes": len(self.shapes),
            "open_paths": self.open_paths,
            "grain": self.grain,
            "clusters": clusters,
            "outliers": [shape.to_dict() for shape in self.outliers],
            "textures": [vars(region) for region in self.textures],
        }

    def to_view(self) -> dict[str, Any]:
        """Return what the viewer shows: the whole tree, with each node's medoid and mean, and the pages' outlines."""
        tree, medoids = self._tree, medoids_of_nodes(self._tree)
        means = self._means(range(len(medoids)), (self.shapes[shape] for shape in medoids))
        return {
            "kind": "shapes",
            "cut": self.cut,
            "cophenetic": self.cophenetic,
            "grain": self.grain,
            "openPaths": self.open_paths,
            "skipped": self.skipped,
            "links": tree.links[:, :3].tolist(),
            "leafOf": tree.leaf_of.tolist(),
            "descriptors": (tree.descriptors[tree.leaves] * 10**DESCRIPTOR_DECIMALS).round().astype(int).tolist(),
            "descriptorUnit": 10**-DESCRIPTOR_DECIMALS,
            "medoids": medoids,
            "means": [path_data(100 * mean) for mean in means],
            "pages": [_page_view(page) for page in self._pages],
            "textures": [vars(region) for region in self.textures],
            "patterns": [{"regions": kind} for kind in kinds_of_regions(self.textures)],
        }

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Save the catalogue as one file that any browser shows."""
        save_document(path, self.to_view)

    def save_pictures(self, folder: str | os.PathLike[str], numbers: Iterable[int] | None = None) -> None:
        """Save the medoid and the mean of each family, or of those with these numbers from 1, as SVG files."""
        files = {}
        for number, family in chosen(dict(enumerate(self.clusters, 1)), numbers):
            files[f"family-{number:03}-medoid.svg"] = family.medoid.to_svg().encode()
            files[f"family-{number:03}-mean.svg"] = svg_of(100 * family.mean).encode()
        save_into(folder, files)


def check_cut(cut: float | None) -> None:
    """Raise UsageError unless it is a dissimilarity."""
    if cut is not None and not 0 <= cut < math.inf:
        raise UsageError(f"the cut is a dissimilarity from 0 up, such as {DEFAULT_CUT}, not {cut}")


def _shapes_of(page: VectorPage) -> list[Shape]:
    return [Shape(page.drawing, page.page, element, points, page.y_up) for points, _, element in page.shapes]


def _page_view(page: VectorPage) -> dict[str, Any]:
    """Return a page's outlines from a point among them: browsers draw in single precision, which a map exceeds."""
    origin = next((complex(outline.points[0]) for outline in page.shapes + page.paths), 0j)
    return {
        "drawing": page.drawing,
        "page": page.page,
        "origin": (origin.real, origin.imag),
        "yUp": page.y_up,
        "shapes": [[element, path_data(simplify(points - origin, PRECISION))] for points, _, element in page.shapes],
        "paths": "".join(path_data(simplify(path.points - origin, PRECISION, False), False) for path in page.paths),
    }


def load_shape(source: str | os.PathLike[str]) -> Shape:
    """Return the largest shape of a vector file, or of one element, given as "file.svg#element"."""
    path, element = os.fspath(source), ""
    if "#" in path and not os.path.exists(path):
        path, _, element = path.rpartition("#")
    try:
        pages = read_vector_pages(shown(Path(path).name), read_file(Path(path)))
    except DrawingError as error:
        raise ExampleError(f"{shown(path)}: {error}") from None
    if not (shapes := [shape for page in pages for shape in _shapes_of(page) if element in ("", shape.element)]):
        wanted = f"no closed shape is named {element!r}" if element else "it has no closed shape"
        raise ExampleError(f"{shown(path)}: {wanted}; give an SVG, DXF or PDF file with a closed outline")
    return max(shapes, key=lambda shape: abs(signed_area(shape.polygon)))


def catalogue_files(
    files: Sequence[tuple[str, Path | bytes]],
    skipped: Sequence[Skipped] = (),
    cut: float | None = None,
    linkage: str = "average",
    progress: Callable[[int, int], None] | None = None,
) -> ShapeCatalogue:
    """Catalogue named files. Raise DrawingError if there is no closed shape in any."""
    check_cut(cut)
    check_linkage(linkage)
    pages, skipped, images = list[VectorPage](), list(skipped), 0
    for done, (name, source) in enumerate(files, 1):
        try:
            found = read_vector_pages(name, source if isinstance(source, bytes) else read_file(source))
            pages += found
            images += not found
        except DrawingError as error:
            skipped.append(Skipped(name, str(error)))
        if progress:
            progress(done, len(files))
    if not any(page.shapes for page in pages):
        if skipped and not pages:
            raise DrawingError(f"no vector file can be read; {skipped[0].drawing}: {skipped[0].reason}")
        found_instead = f"{sum(len(page.paths) for page in pages):,} open paths and {images:,} images"
        raise DrawingError(f"there is no closed shape, only {found_instead}; index the folder and catalogue the index")
    return ShapeCatalogue(pages, images, skipped, cut, linkage)


def catalogue_folder(
    folder: Path, cut: float | None, linkage: str, progress: Callable[[int, int], None] | None
) -> ShapeCatalogue:
    """Catalogue the vector files of a folder, or one file."""
    listing = list_archive(folder)
    return catalogue_files(listing.drawings, listing.skipped, cut, linkage, progress)
