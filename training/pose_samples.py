"""Poses as the product's own look-up and fit find them, with their truth."""

from typing import NamedTuple

import numpy as np

from benchmarks.labelled import ALIKE, WRONG, overlaps
from indexer.arrays import Array
from retrieval.lookup.rounds import all_candidates
from retrieval.matching.comparison import compare
from retrieval.matching.lettering import propose_lettering
from retrieval.matching.pose import linear_parts
from retrieval.matching.scoring import FEATURES, MOST_COMPARED, MOST_SEEN, Poses, fit_poses, measure, screen
from retrieval.query.example import Example, lettering_of
from retrieval.query.patches import COLUMNS, ROWS
from retrieval.search import proposals_of
from training.searches import DrawnSearch, Search, boxes_round, drawn_searches, in_template, posed_points, tolerance_of

#: Of one example, the network is shown at most this many right poses and this many wrong ones.
MOST_RIGHT, MOST_WRONG = 9, 12
#: It also sees the wrong poses that its screen turns away by less than this logit.
LENIENCY = 1.0
#: A verdict that is not known.
UNKNOWN = -1
#: True differences are marked in squares of 4 x 4 samples, with this share of the size in their tolerance.
DIFFERENCE_SHAPE, MARKED_SHARE = (ROWS // 4, COLUMNS // 4), 0.025
#: A copy of the example's own symbol counts as wrong if a pose misses it by this many tolerances, as one that is the
#: wrong way round does.
WRONG_WAY = 3.2
#: Another symbol that fits only with this stretch is a twin of other proportions.
OTHER_PROPORTIONS = 0.17


class Pairs(NamedTuple):
    """What the comparison network learns from."""

    examples: Array  #: (n, 6, ROWS, COLUMNS) bytes
    counts: Array  #: the poses of each
    maps: Array
    features: Array
    verdicts: Array  #: (poses, VERDICTS): 0, 1 or UNKNOWN
    differences: Array  #: (poses, 2, *DIFFERENCE_SHAPE): likewise, where the symbol there truly lacks or adds a stroke


def fitted_poses(search: Search) -> Poses:
    """Return the poses that the look-up leads to."""
    example, shard = search.example, search.shard
    return fit_poses(example, shard.sheets, proposals_of(example, shard, all_candidates(example, shard)))


def screen_samples(seed: int) -> tuple[Array, Array]:
    """Return the features up to the measures, and the truth, of each instance's best pose and some wrong ones."""
    rng, features, right = np.random.default_rng(seed), [], []
    for search, *_ in drawn_searches(seed):
        poses = fitted_poses(search)
        order = np.argsort(poses.features[:, FEATURES.index("loss")])
        labels = search.label(poses.matches)[order]
        instances, firsts = np.unique(labels, return_index=True)
        best, wrong = order[firsts[instances >= 0]], rng.permutation(order[labels == WRONG])[:60]
        features.append(measure(search.example, search.shard.sheets, poses.take(np.append(best, wrong))).features)
        right += [True] * len(best) + [False] * len(wrong)
    return np.concatenate(features), np.array(right)


def _screened(example: Example, search: Search, poses: Poses) -> Poses:
    poses = measure(example, search.shard.sheets, screen(example, poses, "after_fit", MOST_COMPARED))
    return screen(example, poses, "after_measures", MOST_SEEN, -LENIENCY)


def _lies_alike(drawn: DrawnSearch, matches: Array, labels: Array) -> Array:
    """Say whether each pose lays the example's lettering the way that its instance has its own."""
    own, linear = drawn.shown.instance.text_turn, linear_parts(matches)
    turns = (linear @ [own.real, own.imag]) @ [1, 1j] / np.array([drawn.places[k][1].text_turn for k in labels.clip(0)])
    return np.asarray((np.linalg.det(linear) > 0) & (np.abs(np.angle(turns)) < 0.3))


def _same_text(drawn: DrawnSearch, labels: Array) -> Array:
    return np.array([drawn.places[k][1].text == drawn.shown.instance.text for k in labels.clip(0)], bool)


def _choose(poses: Poses, right: Array, wrong: Array, rng: np.random.Generator) -> Array:
    """Choose among poses. Of the wrong ones, those that lack the least are the likeliest to be shown."""
    hardness = poses.features[:, FEATURES.index("body_missing")] + rng.uniform(0, 0.4, len(right))
    chosen = rng.permutation(np.flatnonzero(right))[:MOST_RIGHT]
    return np.append(chosen, np.flatnonzero(wrong)[np.argsort(hardness[wrong])][:MOST_WRONG])


def _pairs(example: Example, search: Search, poses: Poses, verdicts: Array, differences: Array) -> Pairs:
    known = verdicts[:, 0] != UNKNOWN
    maps = compare(example.reference, search.shard.sheets, poses.matches[known]).maps
    shown = np.rint(255 * example.reference.shown[None].clip(0, 1)).astype(np.uint8)
    return Pairs(
        shown,
        np.array([known.sum()]),
        maps,
        poses.features[known],
        *(each[known].astype(np.int8) for each in (verdicts, differences)),
    )


def _true_differences(drawn: DrawnSearch, matches: Array) -> tuple[Array, Array, Array]:
    """Return where each match's symbol differs from the example, its greatest gap in tolerances, and whether it
    has another finish, or is no symbol at all.
    """
    example, boxes = drawn.search.example, np.array([one.box for _, one in drawn.everything])
    points, (corner, across, down) = (
        in_template(example, drawn.shown, drawn.shown.instance.points),
        example.reference.grid,
    )
    posed, frames = (
        posed_points(matches, points),
        posed_points(matches, np.array([corner, corner + across, corner + down]).T),
    )
    agreement = overlaps(boxes_round(posed), boxes)[0] * (
        matches["page"][:, None] == [page for page, _ in drawn.everything]
    )
    differences, worst = np.full((len(matches), 2, *DIFFERENCE_SHAPE), UNKNOWN), np.zeros(len(matches))
    refinished = np.ones(len(matches), bool)
    for row in np.flatnonzero(agreement.max(axis=1) > 0.25):
        instance, (origin, right, lower) = drawn.everything[agreement[row].argmax()][1], frames[row]
        gaps = np.abs(posed[row, :, None].astype(np.complex64) - instance.points.astype(np.complex64))
        gaps /= tolerance_of(drawn.shown, instance, MARKED_SHARE)
        refinished[row] = instance.finish != drawn.shown.instance.finish
        worst[row], differences[row] = max(gaps.min(axis=0).max(), gaps.min(axis=1).max()), 0
        steps = np.array(
            [[(right - origin).real, (lower - origin).real], [(right - origin).imag, (lower - origin).imag]]
        )
        for plane, apart in enumerate(
            (posed[row, gaps.min(axis=1) > 1] - origin, instance.points[gaps.min(axis=0) > 1] - origin)
        ):
            x, y = np.linalg.solve(steps, [apart.real, apart.imag])
            seen = (x >= 0) & (x < COLUMNS) & (y >= 0) & (y < ROWS)
            differences[row, plane, y[seen].astype(int) // 4, x[seen].astype(int) // 4] = 1
    return differences, worst, refinished


def _lettering_pairs(drawn: DrawnSearch, matches: Array, rng: np.random.Generator) -> Pairs:
    """Return the pairs of an example's lettering with that of its right MATCHes."""
    search, (lettering, offset) = drawn.search, lettering_of(drawn.search.example)
    poses = _screened(
        lettering, search, fit_poses(lettering, search.shard.sheets, propose_lettering(search.example, offset, matches))
    )
    own = np.concatenate(drawn.shown.instance.lettering[0].lines).mean(keepdims=True)
    middles = posed_points(poses.matches, in_template(lettering, drawn.shown, own))
    others = np.array(
        [
            np.concatenate([*(mark.lines for mark in one.lettering), [one.points]][0]).mean() + 1e6 * page
            for page, one in drawn.places
        ]
    )
    gaps = np.abs(middles + 1e6 * poses.matches["page"][:, None] - others)
    labels, verdicts = gaps.argmin(axis=1), np.full((len(gaps), 2), UNKNOWN)
    in_place = _lies_alike(drawn, poses.matches, labels) & (
        gaps.min(axis=1) < 1.5 + 0.1 * (poses.matches["y1"] - poses.matches["y0"])
    )
    verdicts[:, 0] = np.where(_same_text(drawn, labels), np.where(in_place, 1, UNKNOWN), 0)
    rows = _choose(poses, verdicts[:, 0] == 1, verdicts[:, 0] == 0, rng)[::2]
    return _pairs(
        lettering, search, poses.take(rows), verdicts[rows], np.full((len(rows), 2, *DIFFERENCE_SHAPE), UNKNOWN)
    )


def _symbol_pairs(drawn: DrawnSearch, poses: Poses, labels: Array) -> Pairs:
    differences, worst, refinished = _true_differences(drawn, poses.matches)
    in_sight = (differences == 1).any(axis=(1, 2, 3))
    stretched = poses.features[:, FEATURES.index("stretch")] > OTHER_PROPORTIONS
    differs = np.where(labels == ALIKE, (worst > WRONG_WAY) & in_sight, in_sight | refinished | stretched)
    same_symbol = np.select([labels >= 0, differs], [1, 0], UNKNOWN)
    differences[labels >= 0] = 0
    differences[(labels < 0) & ~in_sight] = UNKNOWN  # it differs in a fill, or is no symbol
    aligned = _lies_alike(drawn, poses.matches, labels) | (not drawn.shown.instance.text)
    same_lettering = np.where(_same_text(drawn, labels), np.where(aligned, 1, UNKNOWN), 0)
    verdicts = np.column_stack([same_symbol, np.where(labels >= 0, same_lettering, UNKNOWN)])
    return _pairs(drawn.search.example, drawn.search, poses, verdicts, differences)


def pair_samples(seed: int) -> Pairs:
    """Return the pairs of one drawn set."""
    rng, found = np.random.default_rng(seed), []
    for drawn in drawn_searches(seed):
        poses = _screened(drawn.search.example, drawn.search, fitted_poses(drawn.search))
        labels = drawn.search.label(poses.matches)
        rows = _choose(poses, labels >= 0, labels < 0, rng)
        found.append(_symbol_pairs(drawn, poses.take(rows), labels[rows]))
        if drawn.shown.instance.text and drawn.search.example.template.lettered and (labels >= 0).any():
            found.append(_lettering_pairs(drawn, poses.matches[labels >= 0], rng))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))
