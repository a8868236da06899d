"""Searches whose right answers are known: on drawn pages, and on labelled sets. Every fit learns from these."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import (
    ALIKE,
    WRONG,
    careless_examples,
    drawings_of,
    examples_of,
    label_boxes,
    lettering_of_classes,
    overlaps,
    read_truth,
)
from indexer.arrays import Array
from indexer.errors import ExampleError
from indexer.extraction import extract_drawing, extract_page
from indexer.reading.page import Page
from indexer.store.shard import Shard, make_shard
from retrieval.matching.pose import boxes_of, linear_parts
from retrieval.query.example import Example, prepare_example
from retrieval.query.example_files import read_picture
from training.drawing.pages import Instance, Shown, draw_set

#: Examples of one drawn set, and instances of a labelled class that are boxed as further examples.
DRAWN_EXAMPLES, BOXED_EXAMPLES = 10, 4
#: A pose is right if it lays no point of the example further from the instance: pixels, plus a share of the size,
#: plus so many times the tremor of the hands that drew the two.
RIGHT_PIXELS, RIGHT_SHARE, RIGHT_TREMORS = 1.2, 0.055, 2.5
#: A pose of the right symbol that is not right counts neither way if their boxes overlap by this much.
NEARLY = 0.4


class Search(NamedTuple):
    """An example, where to look for it, and the truth."""

    name: str  #: of the class
    example: Example
    shard: Shard
    label: Callable[[Array], Array]  #: takes poses to the numbers of their instances, or to WRONG or ALIKE
    instances: int
    same_lettering: bool = False  #: the class is told by its lettering too


class DrawnSearch(NamedTuple):
    """A Search on drawn pages, with all that is known about them."""

    search: Search
    shown: Shown
    places: list[tuple[int, Instance]]  #: the instances of the example's symbol, with their pages
    everything: list[tuple[int, Instance]]  #: and those of all symbols


def as_page(grey: Array) -> Page:
    """Return pixels as a page."""
    return Page(np.ascontiguousarray(grey), "px", 1.0, 1.0)


def in_template(example: Example, shown: Shown, points: Array) -> Array:
    """Return complex points of the drawn example as (2, n) in its template's coordinates."""
    points = (points - shown.corner - complex(*example.crop_corner)) * example.layers.zoom
    return np.array([points.real, points.imag]) - example.layers.centre[:, None]


def posed_points(poses: Array, points: Array) -> Array:
    """Return (poses, n) complex: where each pose lays (2, n) points."""
    x, y = np.moveaxis(linear_parts(poses) @ points, 1, 0)
    return np.asarray(x + poses["x"][:, None] + 1j * (y + poses["y"][:, None]))


def boxes_round(points: Array) -> Array:
    """Return the boxes round rows of complex points, and a pixel more."""
    return np.column_stack(
        [part.min(axis=1) - 1 for part in (points.real, points.imag)]
        + [part.max(axis=1) + 1 for part in (points.real, points.imag)]
    )


def tolerance_of(shown: Shown, instance: Instance, share: float = RIGHT_SHARE) -> float:
    """Return the pixels by which a right pose may miss an instance."""
    size = np.ptp(instance.box.reshape(2, 2), axis=0).max()
    return float(RIGHT_PIXELS + size * (share + RIGHT_TREMORS * (shown.instance.tremor + instance.tremor)))


def _label_drawn(shown: Shown, points: Array, places: list[tuple[int, Instance]], poses: Array) -> Array:
    posed, labels = posed_points(poses, points).astype(np.complex64), np.full(len(poses), WRONG)
    boxes = boxes_round(posed)
    for number, (page, instance) in enumerate(places):
        near = np.flatnonzero((poses["page"] == page) & (overlaps(boxes, instance.box)[0][:, 0] >= NEARLY))
        gaps = np.abs(posed[near, :, None] - instance.points.astype(np.complex64)).min(axis=2).max(axis=1)
        labels[near] = np.where(gaps <= tolerance_of(shown, instance), number, ALIKE)
    return labels


def drawn_searches(seed: int) -> Iterator[DrawnSearch]:
    """Yield the searches of one drawn set."""
    sheets, examples = draw_set(seed, DRAWN_EXAMPLES)
    shard = make_shard([extract_page("", number, as_page(sheet.grey)) for number, sheet in enumerate(sheets, 1)])
    everything = [(page, one) for page, sheet in enumerate(sheets) for one in sheet.instances]
    for shown in examples:
        with contextlib.suppress(ExampleError):
            example, model = prepare_example("", as_page(shown.grey)), shown.instance.model
            places = [(page, one) for page, one in everything if one.model == model]
            points = in_template(example, shown, shown.instance.points[:: 1 + len(shown.instance.points) // 48])
            label = functools.partial(_label_drawn, shown, points, places)
            yield DrawnSearch(Search(f"{seed}/{model}", example, shard, label, len(places)), shown, places, everything)


def labelled_searches(folder: Path, pages: int, boxed: int = BOXED_EXAMPLES) -> Iterator[Search]:
    """Yield the searches of a labelled set, on up to so many of its drawings."""
    paths, truth = drawings_of(folder), read_truth(folder)
    paths = paths[:: -(-len(paths) // pages)]
    shard = make_shard([page for path in paths for page in extract_drawing(path.name, path)])
    drawings = [source.drawing for source in shard.sources]

    def label(name: str, poses: Array) -> Array:
        return label_boxes(truth, name, drawings, poses["page"], boxes_of(poses))[0]

    lettering = lettering_of_classes(folder)
    given = [(path.stem, read_picture(path)) for path in examples_of(folder)]
    for name, picture in [*given, *careless_examples(paths, truth, boxed, np.random.default_rng(0))]:
        instances = sum(kind == name and not alike for path in paths for kind, _, alike in truth[path.stem])
        with contextlib.suppress(ExampleError):
            yield Search(
                name,
                prepare_example(name, picture),
                shard,
                functools.partial(label, name),
                instances,
                lettering[name] == "same",
            )


def searches_of(source: int | Path, pages: int, boxed: int = BOXED_EXAMPLES) -> Iterator[Search]:
    """Yield the searches of a seed's drawn set, or of a labelled one."""
    if isinstance(source, Path):
        return labelled_searches(source, pages, boxed)
    return (drawn.search for drawn in drawn_searches(source))
