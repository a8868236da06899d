"""Which of the pictures that were searched for become entries.

Several pictures show one symbol, a part of one, one with something that touched it, or two that often stand together.
So they are taken in turn, and each must earn its places against those before it.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from indexer.arrays import Array
from retrieval.catalogue.kept import Entry
from retrieval.catalogue.recurrence import FEWEST_INSTANCES, PAGES_APART
from retrieval.catalogue.shapes.textures import find_faces
from retrieval.matching.pose import linear_parts, scales_of
from retrieval.matching.rivals import Entrant, winners
from retrieval.query.roles import BODY

#: Two hits meet if this share of the smaller's box is in the other. It is a part of that under this share of its area.
MEETING, PART = 0.7, 0.6
#: Edges agree within so many pixels and this share of the size. Twins differ in this share of their bodies' edges.
SAME_EDGE, TWIN = (0.8, 0.03), 0.06
#: Two pictures that each find this share of the other's places cannot be told apart, whatever they look like.
CONFUSED = 0.6
#: A picture stands in for another of its symbol if it finds this share of its places, and this many times as many.
COVERED, MORE = 0.7, 1.15
#: An entry earns this share of its hits, and takes at most this many unearned places for each.
EARNED, UNEARNED = 0.3, 0.4
#: A picture is a fragment if this share of its hits are parts of other entries' hits.
FRAGMENT = 0.6
#: A figure has this share of its ink in one piece. What is repeated in it has less than the second of its area.
CONNECTED, PIECE = 0.75, 0.85
#: An open figure that is this many times as long as another within it is that one with a wire.
LONGER = 1.4
#: A whole is an assembly if it is this many times as long as its longest part, or if two stand this share of it apart.
LOOSE, APART = 2.6, 0.04


def _bodies(entrant: Entrant) -> Array:
    """Return the (n, 2, 2) corners of the boxes of the hits without their leads."""
    matches = entrant.matches
    centres = np.column_stack([matches["x"], matches["y"]])[..., None]
    points = linear_parts(matches) @ entrant.example.template.body.T + centres
    return np.stack([points.min(axis=2), points.max(axis=2)], axis=1)


def _is_connected(body: Array) -> bool:
    """Say whether a mask is all but one piece."""
    cells = cv2.connectedComponentsWithStats(body)[2][1:, cv2.CC_STAT_AREA]
    return bool(cells.max() >= CONNECTED * cells.sum())


class _Contest:
    """The hits of all pictures, numbered through, and the pairs of them that meet."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self.entrants, self.counts = entrants, np.array([len(entrant.matches) for entrant in entrants])
        self.owners = np.repeat(np.arange(len(entrants)), self.counts)
        self.matches = np.concatenate([entrant.matches for entrant in entrants])
        self.boxes = np.concatenate([*map(_bodies, entrants)])
        sides = self.boxes[:, 1] - self.boxes[:, 0]
        self.sizes, self.areas = sides.max(axis=1), sides.prod(axis=1)
        middles = np.column_stack([self.boxes.mean(axis=1), self.matches["page"] * PAGES_APART])
        near = KDTree(middles).query_ball_point(middles, self.sizes / 2, p=np.inf)
        pairs = np.array([np.repeat(np.arange(len(near)), [*map(len, near)]), np.concatenate([*near])])
        shared = (self.boxes[pairs, 1].min(axis=0) - self.boxes[pairs, 0].max(axis=0)).clip(0).prod(axis=1)
        pairs = pairs[:, (self.areas[pairs[0]] >= self.areas[pairs[1]]) & (shared >= MEETING * self.areas[pairs[1]])]
        self.pairs = np.concatenate([pairs, pairs[::-1]], axis=1)

    def meetings(self, picture: int, others: Sequence[int]) -> Array:
        """Return the (2, n) pairs of a picture's hit and one of the others'."""
        pairs = self.pairs[:, self.owners[self.pairs[0]] == picture]
        return pairs[:, np.isin(self.owners[pairs[1]], [other for other in others if other != picture])]

    def holds(self, wholes: Array, parts: Array) -> Array:
        """Say of hits that meet whether the second is a part of the first."""
        return np.asarray(self.areas[parts] < PART * self.areas[wholes])

    def gap(self, hits: Array) -> float:
        """Return the widest gap between the boxes of some hits, which is negative if they all overlap."""
        return float((self.boxes[hits, 0].max(axis=0) - self.boxes[hits, 1].min(axis=0)).max())

    def unlikeness(self, hits: Array, others: Array) -> float:
        """Return the share of one picture's edge that is not on another's, when their hits lay them on one place."""
        own, template = (self.entrants[self.owners[some[0]]].example.template for some in (hits, others))
        here, there, edges = self.matches[hits], self.matches[others], own.edges[own.edges["role"] == BODY]
        offsets = np.column_stack([here[axis] - there[axis] for axis in "xy"])[..., None]
        points = np.linalg.inv(linear_parts(there)) @ (linear_parts(here) @ [edges["u"], edges["v"]] + offsets)
        scales, swells = scales_of(there)[:, None], (there["swell"] - here["swell"])[:, None]
        distances = template.field_at(points[:, 0], points[:, 1])["distance"] * scales - swells
        return float(np.median((np.abs(distances) > SAME_EDGE[0] + SAME_EDGE[1] * template.size * scales).mean(axis=1)))

    def are_alike(self, hits: Array, others: Array) -> bool:
        """Say whether two pictures have the same edges, given their hits that meet."""
        return max(self.unlikeness(hits, others), self.unlikeness(others, hits)) < TWIN

    def are_twins(self, hits: Array, others: Array) -> bool:
        """Say whether two pictures are of different symbols, given their hits that meet."""
        if all(len(set(some)) >= CONFUSED * self.counts[self.owners[some[0]]] for some in (hits, others)):
            return bool(np.mean(self.holds(hits, others)) > 0.5)
        return not self.are_alike(hits, others)


class _Selection(_Contest):
    """The tests that a picture must pass."""

    def __init__(self, entrants: Sequence[Entrant], entries: Sequence[Entry]) -> None:
        super().__init__(entrants)
        bodies = [(entrant.example.roles == BODY).view(np.uint8) for entrant in entrants]
        self.tangled, self.cut = [entry.tangled for entry in entries], [entry.cut for entry in entries]
        self.faces = np.array([len(find_faces(body)) for body in bodies])
        self.figures = [at for at, body in enumerate(bodies) if not self.tangled[at] and _is_connected(body)]

    def is_with_surroundings(self, picture: int, others: Sequence[int]) -> bool:
        """Say whether a picture mostly shows one that stands clear, with wires or walls: these enclose nothing more.

        Nor does a handle, so the picture must itself be cut, or else be an open figure that is much longer.
        """
        clear = [other for other in others if not (self.tangled[other] or self.cut[other])]
        hits, met = self.meetings(picture, clear)
        no_more = self.faces[self.owners[met]] >= self.faces[picture]
        if self.cut[picture]:
            around = self.holds(hits, met) & (no_more | (picture not in self.figures))
        else:
            around = (self.sizes[hits] > LONGER * self.sizes[met]) & (self.faces[picture] == 0)
        pairs = np.unique([self.owners[met[around]], hits[around]], axis=1)
        return bool(np.bincount(pairs[0]).max(initial=0) > FRAGMENT * self.counts[picture])

    def is_fragment(self, picture: int, others: Sequence[int]) -> bool:
        """Say whether a picture is seldom found but within the others."""
        hits, met = self.meetings(picture, [other for other in others if self.tangled[other] <= self.tangled[picture]])
        return bool(len(set(hits[self.holds(met, hits)])) > FRAGMENT * self.counts[picture])

    def is_repeated_piece(self, picture: int) -> bool:
        """Say whether a picture is mostly found several times in one connected figure, as a table's chairs are."""
        hits, met = self.meetings(picture, self.figures)
        hits, met = (some[self.areas[hits] < PIECE * self.areas[met]] for some in (hits, met))
        return bool(len(set(hits[np.bincount(met)[met] > 1])) > FRAGMENT * self.counts[picture])

    def best_picture(self, picture: int, others: Sequence[int]) -> int:
        """Return the picture of the same symbol that finds most, which may be this one."""
        for other in sorted(others, key=lambda other: -self.counts[other]):
            if self.counts[other] >= MORE * self.counts[picture] and self.tangled[other] <= self.tangled[picture]:
                hits, met = self.meetings(picture, [other])
                if len(set(hits)) >= COVERED * self.counts[picture] and self.are_alike(hits, met):
                    return other
        return picture

    def is_assembly(self, picture: int, others: Sequence[int]) -> bool:
        """Say whether a picture's hits mostly hold several commoner symbols, or one with much else."""
        commoner = [other for other in others if self.counts[other] > 1.5 * self.counts[picture]]
        wholes, parts = self.meetings(picture, commoner)
        held, loose = self.holds(wholes, parts) & (self.sizes[parts] >= 0.15 * self.sizes[wholes]), 0
        for whole in np.unique(wholes[held]):
            own, size = parts[held & (wholes == whole)], self.sizes[whole]
            independent = (self.counts[self.owners[own]] > 2 * len(own) * self.counts[picture]).all()
            loose += self.gap(own) > APART * size * (-2 if independent else 1) or size > LOOSE * self.sizes[own].max()
        return bool(loose > self.counts[picture] / 2)

    def earns_places(self, picture: int, others: Sequence[int]) -> bool:
        """Say whether a picture wins places that no other finds, or that it fits better as a twin or a whole."""
        hits, met = self.meetings(picture, others)
        rivals, fair = np.unique(self.owners[met]), np.ones(len(self.owners), bool)
        for rival in rivals:
            here, there = (some[self.owners[met] == rival] for some in (hits, met))
            closer = self.matches["difference"][here] < self.matches["difference"][there]
            better = self.holds(here, there) | (closer & self.are_twins(here, there))
            fair[here[~better | (self.tangled[picture] > self.tangled[rival])]] = False
        won, fair = winners([self.entrants[one] for one in (picture, *rivals)])[0], fair[self.owners == picture]
        earned = (won & fair).sum()
        return bool(earned >= max(FEWEST_INSTANCES, EARNED * len(won)) and (won & ~fair).sum() <= UNEARNED * earned)


def select(entrants: Sequence[Entrant], entries: Sequence[Entry], seniors: int) -> list[int]:
    """Return the numbers of the pictures, likeliest first, that are entries. The first `seniors` are so already."""
    if not any(len(entrant.matches) for entrant in entrants[seniors:]):
        return [*range(seniors)]
    contest = _Selection(entrants, entries)
    waiting = [picture for picture in range(seniors, len(entrants)) if not contest.is_repeated_piece(picture)]
    waiting = [picture for picture in waiting if not contest.is_with_surroundings(picture, [*range(seniors), *waiting])]
    while True:
        taken = [*range(seniors)]
        for picture in dict.fromkeys(one for own in waiting for one in (contest.best_picture(own, waiting), own)):
            taken += [picture] * (contest.earns_places(picture, taken) and not contest.is_assembly(picture, taken))
        fallen = [picture for picture in taken[seniors:] if contest.is_assembly(picture, taken)]
        if not fallen and taken:
            wins = dict(zip(taken, winners([entrants[picture] for picture in taken]), strict=True))
            fallen = [
                picture
                for picture in taken[seniors:]
                if wins[picture].sum() < FEWEST_INSTANCES or contest.is_fragment(picture, taken)
            ]
        if not fallen:
            return taken
        waiting = [picture for picture in waiting if picture not in fallen]


def twins_of(entrants: Sequence[Entrant]) -> list[list[int]]:
    """Return for each picture the numbers of those that take a place from it. Each must have hits."""
    if not entrants:
        return []
    contest, every = _Contest(entrants), range(len(entrants))
    rivals = [np.unique(contest.owners[contest.meetings(picture, every)[1]]).tolist() for picture in every]
    return [
        [rival for rival in some if not winners([entrant, entrants[rival]])[0].all()]
        for entrant, some in zip(entrants, rivals, strict=True)
    ]
