"""Poses as the product's own look-up and fit find them, with their truth."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from benchmarks.labelled import WRONG, overlaps
from indexer.arrays import Array
from retrieval.lookup.rounds import all_candidates
from retrieval.matching.comparison import EXTRA, MISSING, compare
from retrieval.matching.lettering import propose_lettering
from retrieval.matching.pose import linear_parts
from retrieval.matching.scoring import FEATURES, MOST_COMPARED, MOST_SEEN, Poses, fit_poses, measure, screen
from retrieval.query.example import Example, lettering_of
from retrieval.query.patches import COLUMNS, ROWS
from retrieval.search import proposals_of
from training.searches import DrawnSearch, Search, boxes_round, drawn_searches, in_template, posed_points, tolerance_of

#: Of one example, the network is shown at most this many right poses and this many wrong ones.
MOST_RIGHT, MOST_WRONG = 11, 12
#: It also sees the wrong poses that its screen turns away by less than this logit.
LENIENCY = 1.0
#: A verdict that is not known.
UNKNOWN = -1
#: True differences are marked in squares of 4 x 4 samples, with this share of the size in their tolerance.
DIFFERENCE_SHAPE, MARKED_SHARE = (ROWS // 4, COLUMNS // 4), 0.025
#: A copy of the example's own symbol counts as wrong if a pose misses it by this many tolerances: a pose that lies the
#: right way round, and one that lies another way. These teach fine differences, such as the way that an arrow points.
BADLY_FITTED, WRONG_WAY = 3.2, 1.2
#: Radians within which a pose lies the right way round.
SAME_WAY = 0.35
#: A true difference that the maps show less strongly than this, or only at their rim, is hidden. It may lie under
#: other ink, or on a lead. Such a twin looks like a copy, and would teach the network to doubt all copies.
VISIBLE = 90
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


def _pairs(example: Example, maps: Array, poses: Poses, verdicts: Array, differences: Array) -> Pairs:
    known, shown = verdicts[:, 0] != UNKNOWN, np.rint(255 * example.reference.shown[None].clip(0, 1)).astype(np.uint8)
    truth = (each[known].astype(np.int8) for each in (verdicts, differences))
    return Pairs(shown, np.array([known.sum()]), maps[known], poses.features[known], *truth)


def _visible(maps: Array) -> Array:
    """Return (poses, 1, *DIFFERENCE_SHAPE): whether the maps show a difference in each square or next to it."""
    strongest = maps[:, [MISSING, EXTRA]].reshape(-1, 2, ROWS // 4, 4, COLUMNS // 4, 4).max(axis=(1, 3, 5))
    visible = maximum_filter(strongest, (1, 3, 3))[:, 1:-1, 1:-1] > VISIBLE
    return np.pad(visible, ((0, 0), (1, 1), (1, 1)))[:, None]


def _right_way_round(drawn: DrawnSearch, matches: Array, instances: Array) -> Array:
    """Say whether each pose lays the example's axes along those of an instance, given by its number among all."""
    own, theirs = drawn.shown.instance.axes, np.array([one.axes for _, one in drawn.everything])[instances]
    x, y = np.moveaxis(linear_parts(matches) @ [own.real, own.imag], 1, 0)
    return np.asarray((np.abs(np.angle((x + 1j * y) / theirs)) < SAME_WAY).all(axis=1))


def _true_differences(drawn: DrawnSearch, matches: Array) -> tuple[Array, Array, Array, Array]:
    """Return where each match's symbol differs from the example; its greatest gap in tolerances; whether it has
    another finish, or is no symbol at all; and whether it lies the right way round.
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
    return differences, worst, refinished, _right_way_round(drawn, matches, agreement.argmax(axis=1))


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
    maps = compare(lettering.reference, search.shard.sheets, poses.matches[rows]).maps
    return _pairs(
        lettering, maps, poses.take(rows), verdicts[rows], np.full((len(rows), 2, *DIFFERENCE_SHAPE), UNKNOWN)
    )


def _symbol_pairs(drawn: DrawnSearch, poses: Poses, labels: Array) -> Pairs:
    example = drawn.search.example
    maps = compare(example.reference, drawn.search.shard.sheets, poses.matches).maps
    differences, worst, refinished, right_way = _true_differences(drawn, poses.matches)
    visible = _visible(maps)
    differences[(differences == 1) & ~visible] = UNKNOWN
    in_sight = (differences == 1).any(axis=(1, 2, 3))
    stretched = poses.features[:, FEATURES.index("stretch")] > OTHER_PROPORTIONS
    twin = in_sight | stretched | refinished & visible.any(axis=(1, 2, 3))
    misfit = in_sight & (worst > np.where(right_way, BADLY_FITTED, WRONG_WAY))
    right = (labels >= 0) & (right_way | ~misfit)
    same_symbol = np.select([right, np.where(labels == WRONG, twin, misfit)], [1, 0], UNKNOWN)
    differences[right] = 0
    differences[~right & ~in_sight] = UNKNOWN  # it differs in a fill, or is no symbol
    aligned = _lies_alike(drawn, poses.matches, labels) | (not drawn.shown.instance.text)
    same_lettering = np.where(_same_text(drawn, labels), np.where(aligned, 1, UNKNOWN), 0)
    verdicts = np.column_stack([same_symbol, np.where(right, same_lettering, UNKNOWN)])
    return _pairs(example, maps, poses, verdicts, differences)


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
