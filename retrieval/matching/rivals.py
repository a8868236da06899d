"""Which matches claim the same ink, and which of them keep it.

Boxes would not do: a lead may reach into a neighbour's box, and a small symbol may stand beside a door's arc.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.strokes.sheets import Sheets
from retrieval.matching.comparison import MEASURES
from retrieval.matching.lettering import lettered_alike
from retrieval.matching.placement import look_up, make_placement
from retrieval.matching.pose import logit_of, place, pose_in, scales_of
from retrieval.matching.scoring import Poses, measure
from retrieval.options import ACCEPTED, CONFIRMED
from retrieval.query.example import Example
from retrieval.query.roles import BODY
from retrieval.query.template import Template

#: A match is tried at this many points of its body's edges.
POINTS = 48
#: Two matches are rivals if this share of the points of one is on the other's ink, or this share on or within it.
ON_INK, WITHIN = 0.6, 0.8
#: Tolerances. A point this near a stroke is on it.
NEAR_INK = 1.5
#: A match's merit is its logit up to the first, plus these times the logarithm of the length of its edges and the
#: chance that its lettering is the example's, less the last times its difference. So a whole wins over its part.
SURE_LOGIT, LENGTH_WEIGHT, LETTERING_WEIGHT, DIFFERENCE_WEIGHT = 4.0, 6.0, 5.0, 10.0
#: These measures are subtracted too. The first prefers the bubble that shares some of the lettering where none has all
#: of it, and the second the example that is filled or hollow in the same places.
PENALTIES = {"text_missing": 15.0, "unlike": 10.0}


class Entrant(NamedTuple):
    """One example's MATCHes in a shard."""

    example: Example
    matches: Array
    merits: Array


class Rivals(NamedTuple):
    """The rivals of match k are `others[starts[k] : starts[k + 1]]`."""

    starts: Array
    others: Array


@kernel
def _touching(matches: Array, order: Array) -> Array:
    """Return the pairs of MATCHes whose boxes meet, both ways round. `order` is by page, then by left side."""
    pairs = [(0, 0)][:0]
    for rank, one in enumerate(order):
        for other in order[rank + 1 :]:
            if matches[other].page != matches[one].page or matches[other].x0 > matches[one].x1:
                break
            if matches[other].y0 < matches[one].y1 and matches[one].y0 < matches[other].y1:
                pairs.append((one, other))
                pairs.append((other, one))
    return np.array(pairs).reshape(-1, 2) if pairs else np.empty((0, 2), np.int64)


@kernel
def _claims(template: Template, matches: Array, pairs: Array, points: Array, owners: Array) -> Array:
    """Say for each pair whether its first match, which is of this template, claims the ink of its second."""
    claims = np.empty(len(pairs), np.bool_)
    for index in range(len(pairs)):
        placed, other = make_placement(template, pose_in(matches[pairs[index, 0]])), pairs[index, 1]
        pose, on_ink, within = pose_in(matches[other]), 0, 0
        for k in range(POINTS):
            x, y = place(pose, points[owners[other], k, 0], points[owners[other], k, 1])
            distance, outside = look_up(template, placed, x, y)
            on_ink += distance < NEAR_INK * placed.tolerance
            within += distance < NEAR_INK * placed.tolerance or outside == 0
        claims[index] = on_ink > ON_INK * POINTS or within > WITHIN * POINTS
    return claims


def _body_points(template: Template) -> Array:
    body = template.edges[template.edges["role"] == BODY]
    return np.column_stack([body["u"], body["v"]])[np.arange(POINTS) * len(body) // POINTS]


def _find_rivals(templates: Sequence[Template], owners: Array, matches: Array) -> Rivals:
    """Compare MATCHes. `owners` has the number of each one's template."""
    pairs = _touching(matches, np.lexsort((matches["x0"], matches["page"])))
    pairs = pairs[np.argsort(owners[pairs[:, 0]], kind="stable")]
    points = np.stack([_body_points(template) for template in templates])
    by_template = np.split(pairs, np.searchsorted(owners[pairs[:, 0]], np.arange(1, len(templates))))
    claims = [
        _claims(template, matches, some, points, owners) for template, some in zip(templates, by_template, strict=True)
    ]
    pairs = pairs[np.concatenate(claims)]
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    return Rivals(np.searchsorted(pairs[:, 0], np.arange(len(matches) + 1)), pairs[:, 1].copy())


@kernel
def _take_places(rivals: Rivals, order: Array) -> Array:
    """Give the matches their places in turn, and say of each whether it got its own."""
    won, lost = np.zeros(len(rivals.starts) - 1, np.bool_), np.zeros(len(rivals.starts) - 1, np.bool_)
    for match in order:
        if not lost[match]:
            won[match] = True
            lost[rivals.others[rivals.starts[match] : rivals.starts[match + 1]]] = True
    return won


def enter(example: Example, sheets: Sheets, matches: Array) -> Entrant:
    """Measure an example's MATCHes for a competition."""
    measures = measure(example, sheets, Poses(matches, np.empty((len(matches), 0), np.float32))).features
    merits = (
        np.minimum(logit_of(matches["score"]), SURE_LOGIT)
        + LENGTH_WEIGHT * np.log(example.template.perimeter * scales_of(matches))
        + LETTERING_WEIGHT * lettered_alike(example, sheets, matches)
        - DIFFERENCE_WEIGHT * matches["difference"]
        - sum(weight * measures[:, MEASURES.index(name)] for name, weight in PENALTIES.items())
    )
    return Entrant(example, matches, merits)


def winners(entrants: Sequence[Entrant]) -> list[Array]:
    """Say of each entrant's matches which keep their places: the confirmed, then the accepted, each by merit."""
    counts = [len(entrant.matches) for entrant in entrants]
    owners, matches = np.repeat(np.arange(len(counts)), counts), np.concatenate([one.matches for one in entrants])
    merits = np.concatenate([one.merits for one in entrants])
    order = np.lexsort((-merits, matches["score"] < ACCEPTED, matches["score"] < CONFIRMED))
    won = _take_places(_find_rivals([one.example.template for one in entrants], owners, matches), order)
    return np.split(won, np.cumsum(counts)[:-1])
