"""What a reviewer says of hits. A decision names a place, so it outlives the search that it was made on."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from indexer.arrays import Array
from indexer.reading.page import Box
from retrieval.results.json_files import checked, parse_json, read_bytes

#: Intersection over union from which a decision's box and a hit's are the same place. It allows for a box that has
#: gained or lost the symbol's leads.
SAME_PLACE = 0.3
#: Their centres are also within this share of their mean size, so a neighbour that overlaps by half is another place.
FARTHEST_SHIFT = 0.3


@dataclass(frozen=True)
class Decision:
    """The hit at a place is right, or wrong."""

    drawing: str
    page: int
    box: Box
    accepted: bool
    query: str | None = None  #: among several examples, the one whose hit it is


@dataclass(frozen=True)
class _DecisionFile:
    decisions: list[Decision]
    threshold: float | None = None


def find_decided(places: Sequence[tuple[str, int]], boxes: Array, decisions: Sequence[Decision]) -> list[int | None]:
    """Return, for each decision, the number of the hit that it is about."""
    on_page: dict[tuple[str, int], list[int]] = {}
    for number, place in enumerate(places):
        on_page.setdefault(place, []).append(number)
    boxes_on = {place: boxes[on_page[place]] for place in {(one.drawing, one.page) for one in decisions} & {*on_page}}

    def nearest(decision: Decision) -> int | None:
        if (near := boxes_on.get(place := (decision.drawing, decision.page))) is None:
            return None
        box = np.array(decision.box)
        sizes, size = near[:, 2:] - near[:, :2], box[2:] - box[:2]
        shared = (np.minimum(near[:, 2:], box[2:]) - np.maximum(near[:, :2], box[:2])).clip(0).prod(axis=1)
        centred = (np.abs(near[:, :2] + near[:, 2:] - box[:2] - box[2:]) <= FARTHEST_SHIFT * (sizes + size)).all(axis=1)
        overlaps = centred * shared / (sizes.prod(axis=1) + size.prod() - shared)
        return on_page[place][overlaps.argmax()] if overlaps.max() >= SAME_PLACE else None

    return [nearest(decision) for decision in decisions]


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
    saved = checked(parse_json(name, content), _DecisionFile, f"{name} is not a file of decisions")
    return saved.decisions, saved.threshold


def read_decisions(path: str | os.PathLike[str]) -> tuple[list[Decision], float | None]:
    """Return the decisions and the threshold in a file."""
    return parse_decisions(os.fspath(path), read_bytes(path))
