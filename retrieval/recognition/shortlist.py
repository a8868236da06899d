"""Shortlist a library: compare a blurred picture with every model at once, at every angle and both ways round.

A *gist* holds the direction of the edges in rings round a circle's centre. Directions are doubled angles, so both
sides of a stroke agree and clutter averages to nothing. Turning a symbol shifts its rings, so one product of their
spectra compares all angles, and one product of matrices all models.
"""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from retrieval.matching.pose import PROPOSAL, START_ERROR
from retrieval.query.template import Template

#: Rings of a gist, the samples on each, and the harmonics that are kept of them.
RINGS, SPOKES, HARMONICS = 9, 48, 16
#: Shares of the circle's radius: the outermost ring, and the blur, which hides what the circles tried are off by.
REACH, BLUR = 1.05, 0.075
#: Directions are kept on a grid with about this many cells to the radius.
CELLS = 20
#: Angles at which gists are compared.
TURNS = 48
#: Pixels. Edges are smoothed by this much before their direction is taken, as a scan's are ragged.
EDGE_BLUR = 1.0
#: Circles that are tried near a likely one differ from it by this share of its radius.
FINE_STEP = 0.05
#: Among clutter: the least radius as a share of the picture's longer side, the factor between radii, how far from
#: the picture's middle a centre may be as a share of that side, and the step between centres as a share of the radius.
LEAST_RADIUS, RADIUS_STEP, OFF_CENTRE, CENTRE_STEP = 0.17, 1.16, 0.13, 0.17
#: The share of its distance from the circle's centre by which a guess may misplace a point.
ERROR_GROWTH = 0.145
#: Pairs of a circle and a model that are compared in one step, which bounds the memory.
BATCH = 8192

#: A model's circle, in its own coordinates, and the spectra of its rings, of length 1.
GIST = np.dtype([("centre", "c8"), ("radius", "f4"), ("rings", "c8", (HARMONICS, 2 * RINGS))])
#: A model laid on a circle of the picture, and the cosine between their gists.
GUESS = np.dtype([("agreement", "f4"), ("centre", "c8"), ("radius", "f4"), ("angle", "f4"), ("mirrored", "?")])

_SPOKES = np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)
_RADII = REACH * (np.arange(RINGS) + 0.6) / (RINGS - 0.4)
_SAMPLES = (_RADII[:, None] * _SPOKES).astype(np.complex64)
#: Turns a direction into one from the spoke, and weighs a sample by the area that it stands for.
_WEIGHTS = (np.sqrt(_RADII)[:, None] * _SPOKES.conj() ** 2).astype(np.complex64)
_PHASES = 2 * np.pi * np.outer(np.arange(HARMONICS), np.arange(TURNS)) / TURNS
_ANALYSIS = np.exp(-2j * np.pi * np.outer(np.arange(SPOKES), np.arange(HARMONICS)) / SPOKES).astype(np.complex64)
_ANALYSIS[:, 1:] *= 2**0.5  # each stands for its negative too
_SYNTHESIS = np.vstack([np.cos(_PHASES), -np.sin(_PHASES)]).T.astype(np.float32)


class Circles(NamedTuple):
    """Circles of one size, on which a symbol may lie."""

    centres: Array  #: complex
    radius: float


def _spectra(directions: Array, circles: Circles) -> Array:
    """Return (circles, HARMONICS, 2 * RINGS) of a (rows, columns, 2) grid, scaled by the length of the whole grid."""
    blurred: Array = cv2.GaussianBlur(directions, (0, 0), BLUR * circles.radius, borderType=cv2.BORDER_CONSTANT)
    strength = np.hypot(blurred[..., 0], blurred[..., 1])
    blurred /= np.sqrt(strength + 0.1 * strength.max() + 1e-12)[
        ..., None
    ]  # a bundle of lines says little more than one
    places = (circles.centres[:, None] - (0.5 + 0.5j) + circles.radius * _SAMPLES.ravel()).astype(np.complex64)
    sampled = cv2.remap(blurred, places.view(np.float32).reshape(*places.shape, 2), None, cv2.INTER_LINEAR)
    rings = sampled.view(np.complex64).reshape(-1, RINGS, SPOKES) * _WEIGHTS
    spectra = np.concatenate([rings.real, rings.imag], axis=1).reshape(-1, SPOKES) @ _ANALYSIS.view(np.float32)
    area = 2 * np.pi * (_RADII[1] - _RADII[0]) * circles.radius**2 / SPOKES**2
    scale = np.float32(np.sqrt(area / (np.square(blurred).sum() + 1e-12)))
    return np.asarray(scale * spectra.view(np.complex64).reshape(-1, 2 * RINGS, HARMONICS).transpose(0, 2, 1))


def gist_of(template: Template) -> Array:
    """Return a model's GIST."""
    edges = template.edges
    centre, radius = cv2.minEnclosingCircle(np.column_stack([edges["u"], edges["v"]]))
    gist, side = np.zeros((), GIST), 3 * 4 * CELLS
    gist["centre"], gist["radius"] = complex(*centre), max(radius, 1.0)
    places = (edges["u"] + 1j * edges["v"] - gist["centre"]) / gist["radius"] * side / 3 + side / 2 * (1 + 1j)
    fine = np.zeros((side, side), np.complex64)
    np.add.at(fine, (places.imag.astype(int), places.real.astype(int)), (edges["nu"] + 1j * edges["nv"]) ** 2)
    grid = cv2.resize(
        fine.view(np.float32).reshape(side, side, 2), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA
    )
    [rings] = _spectra(grid, Circles(np.array([1.5 * CELLS * (1 + 1j)]), CELLS))
    gist["rings"] = rings / (np.linalg.norm(rings) + 1e-12)
    return gist


def _square_of(centre: complex, step: float, steps: int) -> Array:
    offsets = step * np.arange(-steps, steps + 1)
    return (centre + offsets + 1j * offsets[:, None]).ravel()


def circles_near(centre: complex, radius: float, step: float = FINE_STEP, steps: int = 1) -> list[Circles]:
    """Return circles whose centre and radius differ from one's by some steps, which are shares of its radius."""
    centres = _square_of(centre, step * radius, steps)
    return [Circles(centres, radius * (1 + step) ** larger) for larger in range(-steps, steps + 1)]


def circle_round(ink: Array) -> tuple[complex, float]:
    """Return the centre and the radius of the circle round all the ink of a mask."""
    centre, radius = cv2.minEnclosingCircle(cv2.convexHull(cv2.findNonZero(ink)))
    return complex(*centre) + 0.5 + 0.5j, radius + 0.5


def circles_within(ink: Array) -> list[Circles]:
    """Return the circles to try for a symbol about the middle of a picture that holds other ink too."""
    height, width = ink.shape
    side, circles = max(width, height), []
    for radius in np.exp(
        np.arange(np.log(np.hypot(width, height) / 2), np.log(LEAST_RADIUS * side), -np.log(RADIUS_STEP))
    ):
        steps = round(OFF_CENTRE * side / (CENTRE_STEP * radius))
        circles.append(Circles(_square_of(complex(width, height) / 2, CENTRE_STEP * radius, steps), radius))
    return circles


def edge_directions(ink: Array) -> Array:
    """Return (rows, columns, 2): the doubled direction of a mask's edges, times their strength."""
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), EDGE_BLUR)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    return np.dstack([across * across - down * down, 2 * across * down])


def likeliest(guesses: Array, count: int) -> list[int]:
    """Return the models whose (n, models) GUESSes agree best, the best first."""
    return list(np.argsort(-guesses["agreement"].max(axis=0), kind="stable")[:count])


class Shortlist:
    """The GISTs of a library, laid out for comparing."""

    def __init__(self, gists: Array) -> None:
        self._gists = gists
        # Mirrored top to bottom, a ring runs backwards and its directions turn the other way.
        mirrored = gists["rings"].conj() * np.repeat([1, -1], RINGS).astype(np.float32)
        self._rings = np.ascontiguousarray(np.concatenate([gists["rings"], mirrored]).conj().transpose(1, 2, 0))

    def guess(self, directions: Array, tried: list[Circles]) -> Array:
        """Return (2, models) GUESSes: where each model agrees best with a picture, as it is and mirrored."""
        count = self._rings.shape[2]
        best, batch, models = np.zeros(count, GUESS), max(1, BATCH // count), np.arange(count)
        best["agreement"], best["mirrored"] = -1, models >= count // 2
        for centres, radius in tried:
            zoom = min(1.0, CELLS / radius)
            size = [max(1, round(length * zoom)) for length in directions.shape[1::-1]]
            grid = cv2.resize(directions, size, interpolation=cv2.INTER_AREA)
            on_grid = centres.real * size[0] / directions.shape[1] + 1j * centres.imag * size[1] / directions.shape[0]
            spectra = _spectra(grid, Circles(on_grid, radius * zoom)).transpose(1, 0, 2)
            for first in range(0, len(centres), batch):
                products = (np.ascontiguousarray(spectra[:, first : first + batch]) @ self._rings).reshape(
                    HARMONICS, -1
                )
                agreements = (_SYNTHESIS @ np.concatenate([products.real, products.imag])).reshape(TURNS, -1, count)
                place = agreements.max(axis=0).argmax(axis=0)
                by_turn = agreements[:, place, models]
                better = by_turn.max(axis=0) > best["agreement"]
                best["agreement"][better], best["radius"][better] = by_turn.max(axis=0)[better], radius
                best["centre"][better] = centres[first + place[better]]
                best["angle"][better] = 2 * np.pi / TURNS * by_turn.argmax(axis=0)[better]
        return best.reshape(2, -1)

    def proposals(self, guesses: Array, model: int) -> Array:
        """Return the PROPOSALs of some GUESSes at one model."""
        gist, proposals = self._gists[model], np.zeros(len(guesses), PROPOSAL)
        along = guesses["radius"] / gist["radius"] * np.exp(1j * guesses["angle"])
        across = along * np.where(guesses["mirrored"], -1j, 1j)
        origin = guesses["centre"] - along * gist["centre"].real - across * gist["centre"].imag
        for x, y, points in (
            ("x", "y", origin),
            ("xu", "yu", along),
            ("xv", "yv", across),
            ("anchor_x", "anchor_y", guesses["centre"]),
        ):
            proposals[x], proposals[y] = points.real, points.imag
        proposals["error"], proposals["growth"] = START_ERROR, ERROR_GROWTH
        return proposals
