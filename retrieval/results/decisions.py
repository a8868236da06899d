"""What a reviewer says of hits. A decision names a place, so it outlives the search that it was made on."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.locations import cause_of
from indexer.reading.page import Box

#: Intersection over union from which a decision's box and a hit's are the same place.
SAME_PLACE = 0.6


@dataclass(frozen=True)
class Decision:
    """The hit at a place is right, or wrong."""

    drawing: str
    page: int
    box: Box
    accepted: bool
    query: str | None = None  #: among several examples, the one whose hit it is


def find_decided(places: Sequence[tuple[str, int]], boxes: Array, decisions: Sequence[Decision]) -> list[int | None]:
    """Return, for each decision, the number of the hit that it is about."""
    on_page: dict[tuple[str, int], list[int]] = {}
    for number, place in enumerate(places):
        on_page.setdefault(place, []).append(number)

    def nearest(decision: Decision) -> int | None:
        if not (numbers := on_page.get((decision.drawing, decision.page))):
            return None
        near, box = boxes[numbers], np.array(decision.box)
        shared = (np.minimum(near[:, 2:], box[2:]) - np.maximum(near[:, :2], box[:2])).clip(0).prod(axis=1)
        overlaps = shared / ((near[:, 2:] - near[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod() - shared)
        return numbers[overlaps.argmax()] if overlaps.max() >= SAME_PLACE else None

    return [nearest(decision) for decision in decisions]


def read_decisions(path: str | os.PathLike[str]) -> tuple[list[Decision], float | None]:
    """Return the decisions and the threshold in a file that the page saved."""
    from pydantic import TypeAdapter

    try:
        saved = json.loads(Path(path).read_bytes())
        return TypeAdapter(tuple[list[Decision], float | None]).validate_python(
            (saved["decisions"], saved.get("threshold"))
        )
    except OSError as error:
        raise UsageError(f"{path}: {cause_of(error)}") from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(
            f'{path} is not a file of decisions: {{"decisions": [{{"drawing", "page", "box", "accepted"}}, ...]}}'
        ) from None
