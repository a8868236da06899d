"""What a reviewer says of hits. A decision names a place, so it outlives the search that it was made on."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.results.json_files import checked, parse_json, read_bytes

#: Intersection over union from which a decision's box and a hit's are the same place. It allows for a box that has
#: gained or lost the symbol's leads.
SAME_PLACE = 0.3
#: Their centres are also within this share of their mean size, so a neighbour that overlaps by half is another place.
FARTHEST_SHIFT = 0.3
#: Decisions that are compared with a page's hits at once.
_BATCH = 128


@dataclass(frozen=True)
class Decision:
    """The hit at a place is right, or wrong."""

    drawing: str
    page: int
    box: Box
    accepted: bool
    query: str | None = None  #: among several examples, the one whose hit it is


@dataclass(frozen=True)
class _Row(Decision):
    """A hit as `search` prints it is a decision too."""

    score: Any = None
    angle: Any = None
    scale: Any = None
    mirrored: Any = None
    text: Any = None


@dataclass(frozen=True)
class _DecisionFile:
    decisions: list[_Row]
    threshold: float | None = None


def numbers_by_page(places: Iterable[tuple[str, int]]) -> dict[tuple[str, int], list[int]]:
    """Return where each page occurs among some."""
    numbers: dict[tuple[str, int], list[int]] = {}
    for number, place in enumerate(places):
        numbers.setdefault(place, []).append(number)
    return numbers


def _overlaps(some: Array, others: Array) -> Array:
    """Return the intersection over union of each pair of boxes, or 0 where their centres are apart."""
    starts, ends, other_starts, other_ends = some[:, None, :2], some[:, None, 2:], others[:, :2], others[:, 2:]
    sizes, other_sizes = ends - starts, other_ends - other_starts
    shared = (np.minimum(ends, other_ends) - np.maximum(starts, other_starts)).clip(0).prod(axis=2)
    centred = (np.abs(starts + ends - other_starts - other_ends) <= FARTHEST_SHIFT * (sizes + other_sizes)).all(axis=2)
    return np.asarray(centred * shared / (sizes.prod(axis=2) + other_sizes.prod(axis=1) - shared))


def find_decided(places: Sequence[tuple[str, int]], boxes: Array, decisions: Sequence[Decision]) -> list[int | None]:
    """Return, for each decision, the number of the hit that it is about."""
    hits, found = numbers_by_page(places), dict[int, int]()
    for place, own in numbers_by_page((one.drawing, one.page) for one in decisions).items():
        for first in range(0, len(own) if place in hits else 0, _BATCH):
            batch = own[first : first + _BATCH]
            overlaps = _overlaps(np.array([decisions[at].box for at in batch]), boxes[hits[place]])
            for row in np.flatnonzero(overlaps.max(axis=1) >= SAME_PLACE):
                found[batch[row]] = hits[place][overlaps[row].argmax()]
    return [*map(found.get, range(len(decisions)))]


def unplaced_warnings(name: str, decisions: Iterable[Decision]) -> list[str]:
    """Name the decisions on a symbol that found no hit, a page a line."""
    boxes: dict[tuple[str, int, bool], list[str]] = {}
    for one in decisions:
        boxes.setdefault((one.drawing, one.page, one.accepted), []).append(",".join(f"{at:.7g}" for at in one.box))
    return [
        f"{name}: there is no hit to {'accept' if accepted else 'reject'} at {' or '.join(some)} on page {page} of "
        f"{drawing}; check that the drawing is searched, and has not been moved or changed"
        for (drawing, page, accepted), some in boxes.items()
    ]


def parse_decisions(name: str, content: bytes) -> tuple[list[Decision], float | None]:
    """Return the decisions and the threshold in a file's content."""
    refusal = f"{name} is not a file of decisions"
    saved = checked(parse_json(content, refusal), _DecisionFile, refusal)
    return [
        Decision(row.drawing, row.page, row.box, row.accepted, row.query) for row in saved.decisions
    ], saved.threshold


def read_decisions(path: str | os.PathLike[str]) -> tuple[list[Decision], float | None]:
    """Return the decisions and the threshold in a file."""
    return parse_decisions(os.fspath(path), read_bytes(path))
