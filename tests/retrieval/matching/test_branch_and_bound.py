import itertools

import numpy as np
import pytest

from indexer.strokes.paths import SEGMENT
from retrieval.matching import branch_and_bound as search

SIDE = 64


def case(seed):
    """Return a target of three random strokes, and a page with a copy of it among other lines."""
    rng = np.random.default_rng(seed)
    steps = rng.integers(0, search.DIRECTIONS, 3)
    along = np.exp(1j * np.pi * steps / search.DIRECTIONS)
    strokes = (rng.uniform(-5, 5, (3, 2)) @ [1, 1j])[:, None] + along[:, None] * [-8, 8]
    places = (strokes[:, :1] + np.diff(strokes) * [0.1, 0.4, 0.6, 0.9]).ravel()
    points = np.zeros(len(places), search.FEATURE)
    points["u"], points["v"], points["radius"], points["direction"] = (
        places.real,
        places.imag,
        abs(places),
        np.repeat(steps, 4),
    )
    copy = (strokes.conj() if seed % 2 else strokes) * np.exp(1j * np.pi * rng.integers(16) / 8) * 1.25 + 32 + 30j
    ends = np.concatenate([copy, rng.uniform(2, SIDE - 2, (6, 2, 2)) @ [1, 1j]])
    segments = np.zeros(len(ends), SEGMENT)
    (segments["x0"], segments["x1"]), (segments["y0"], segments["y1"]) = ends.real.T, ends.imag.T
    return search.Target(points, points[:0], float(points["radius"].max())), segments, ends


def brute_force(target, ends):
    """Yield every pose of a grid that reaches the quota, by plain geometry on the segments."""
    points, starts, runs = target.points, ends[:, 0], ends[:, 1] - ends[:, 0]
    centres = (np.arange(10, SIDE - 10)[:, None] + 1j * np.arange(10, SIDE - 10)).ravel()
    for flip, turn, scale in itertools.product((1, -1), range(16), (1.0, 1.25, 1.5)):
        angle = turn * np.pi / 8
        posed = centres[:, None, None] + (scale * np.exp(1j * angle) * (points["u"] + 1j * flip * points["v"]))[:, None]
        distances = abs(posed - starts - ((posed - starts) / runs).real.clip(0, 1) * runs)
        parallel = abs(np.sin(angle + flip * points["direction"][:, None] * np.pi / 8 - np.angle(runs))) < 0.2
        matched = ((distances <= search.ERROR_PIXELS + search.ERROR_SHARE * target.radius * scale) & parallel).any(
            axis=2
        )
        for centre in centres[(~matched).sum(axis=1) <= int(search.UNMATCHED * len(points))]:
            yield centre, angle, scale, flip


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_drops_no_pose_that_brute_force_finds(seed):
    target, segments, ends = case(seed)
    roots = search.root_regions(target, SIDE, SIDE, (0.9, 1.7), 1, True)
    regions = search.search_regions(target, search.distance_table(segments, SIDE, SIDE), roots, np.inf)
    poses = list(brute_force(target, ends))
    assert poses
    for centre, angle, scale, flip in poses:
        offsets = {
            "dx": regions["x"] - centre.real,
            "dy": regions["y"] - centre.imag,
            "turn": regions["angle"] - angle,
            "growth": regions["scale"] - np.log(scale),
        }
        assert np.all(
            [regions["flip"] == flip, *(abs(offset) <= regions[name] + 1e-9 for name, offset in offsets.items())],
            axis=0,
        ).any()

    def volume(some):
        return (some["dx"] * some["dy"] * some["turn"] * some["growth"]).sum()

    assert volume(regions) < 0.1 * volume(roots)
