"""Matches to hits: in the user's terms, and narrowed by the options."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from indexer.store.shard import Shard
from retrieval.example import Example
from retrieval.hits import ROW, Hits
from retrieval.options import ANGLE_SLACK, Options
from retrieval.verification import boxes_of

#: Scores are given to this many decimals.
SCORE_DECIMALS = 4


def _orientations(matches: Array, example: Example, options: Options) -> tuple[Array, Array, Array]:
    """Return each match's angle, whether it is mirrored, and whether the options allow it.

    A symmetric symbol has several equal poses. The plainest allowed one is told: not mirrored, least turned.
    """
    linear = (
        np.stack([matches[name] for name in ("xu", "xv", "yu", "yv")], axis=1).reshape(-1, 1, 2, 2) @ example.symmetries
    )
    mirrored = linear[..., 0, 0] * linear[..., 1, 1] < linear[..., 0, 1] * linear[..., 1, 0]
    linear[..., 0] *= np.where(mirrored, -1, 1)[..., None]
    angles = (
        np.degrees(np.arctan2(linear[..., 0, 1] - linear[..., 1, 0], linear[..., 0, 0] + linear[..., 1, 1])).round(1)
        % 360
    )
    allowed = np.ones_like(mirrored)
    if options.angles is not None:
        allowed = (np.abs((angles[..., None] - options.angles + 180) % 360 - 180) <= ANGLE_SLACK).any(axis=2)
    plainest = np.arange(len(matches)), ((angles + ANGLE_SLACK) % 360 + 360 * mirrored + 720 * ~allowed).argmin(axis=1)
    return angles[plainest].round(1), mirrored[plainest], allowed[plainest]


def collect_hits(example: Example, shards: Sequence[Shard], found: Sequence[Array], options: Options) -> Hits:
    """Turn each shard's MATCHes into hits: in the files' units, narrowed by the options, best first."""
    matches = np.concatenate(found)
    rows = np.empty(len(matches), ROW)
    rows["shard"], rows["page"] = np.repeat(np.arange(len(found)), [len(some) for some in found]), matches["page"]
    places, place_of = np.unique(rows["shard"].astype(np.int64) << 32 | rows["page"], return_inverse=True)
    sources = [shards[place >> 32].sources[place & 0xFFFFFFFF] for place in places.tolist()]
    zooms = np.array([(source.zoom_x, source.zoom_y) for source in sources]).reshape(-1, 2)[place_of]
    rows["box"] = (boxes_of(matches) / np.tile(zooms, 2)).round(2)
    areas = np.abs(matches["xu"] * matches["yv"] - matches["xv"] * matches["yu"])
    rows["scale"] = (np.sqrt(areas / zooms.prod(axis=1)) * example.zoom).round(4)
    rows["score"] = (
        np.floor(matches["score"] * 10**SCORE_DECIMALS) / 10**SCORE_DECIMALS
    )  # never rounded up past a threshold
    rows["angle"], rows["mirrored"], allowed = _orientations(matches, example, options)
    rows = rows[allowed & (rows["scale"] >= options.scales[0]) & (rows["scale"] <= options.scales[1])]
    return Hits(example.name, rows[np.argsort(-rows["score"], kind="stable")[: options.top]], shards, example.warnings)
