"""Fit the weights of the look-up's logit: as few candidates as may be, yet one that leads to each instance.

Pairs are gathered with rough weights that are made lenient, and the fit is pulled towards those.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from indexer.arrays import Array
from indexer.vocabulary.postings import kinds_of
from retrieval.lookup.candidates import find_candidates, logit_of
from retrieval.lookup.logit import PLACE_WEIGHTS
from retrieval.lookup.plan import make_plan
from retrieval.lookup.weighing import FAMILY_NAMES, WEIGHT_NAMES, apply_weights
from retrieval.matching.pose import MATCH, POSE_FIELDS
from retrieval.matching.verification import settle_poses
from retrieval.search import proposals_of
from retrieval.weights import fitted
from training.searches import Search, posed_points, searches_of
from training.workers import in_processes

SETS, PAGES = 110, 4
#: Rough weights, by family.
START = {
    "strokes": {
        "base": 33,
        "rich": 17,
        "across": -2,
        "guarded": 3,
        "piecemeal": -8,
        "relative": 4,
        "intricate": -3,
        "crowded": 16,
        "exact": 3,
        "illegible": 6,
        "bold": 6,
        "fine": 3,
        "resized": 20,
        "mismatch": 68,
        "mismatch_exact": 31,
    },
    "corners": {
        "base": 59,
        "rich": 4,
        "across": 1,
        "guarded": 2,
        "piecemeal": -6,
        "intricate": -2,
        "crowded": 14,
        "exact": 1,
        "fine": 10,
        "resized": 16,
        "mismatch": 87,
        "mismatch_exact": 23,
    },
}
#: The logit that is added while gathering. Of an example, this many instances, pairs on each, and other pairs are kept.
LENIENCY, INSTANCES, PAIRS, OTHERS = 9.0, 14, 40, 400
#: A pair leads to an instance if its fit loses at most this much more than the best one's.
AS_GOOD = 0.06
#: A pair that settles costs this many that fail at once. Costs are for the parts of a usual A4 page.
SETTLING_COST, PAGE_PARTS = 8.0, 11_000
#: What a page with USUAL_COST weighs against losing every instance, and the pull towards the present weights.
PRICE, USUAL_COST, PULL = 0.02, 200.0, 4e-5
#: The share of the drawn sets in the loss.
DRAWN_SHARE = 0.55


class Pairs(NamedTuple):
    """Of one example: pairs that lead to instances, by instance, and a sample of those on none."""

    right: Array  #: (n, weights) features
    sizes: Array  #: the pairs of each instance
    wrong: Array
    costs: Array  #: that each wrong one stands for


def _each_alone(search: Search, proposals: Array) -> tuple[Array, Array]:
    """Return for each proposal, when no other is tried, the label and the loss of its pose; infinite if it has none."""
    example, matches, losses = search.example, np.zeros(len(proposals), MATCH), np.full(len(proposals), np.inf)
    for k in range(len(proposals)):
        settled = settle_poses(example.template, search.shard.sheets, proposals[k : k + 1], example.smallest)
        if len(settled.matches):
            matches[k], losses[k] = settled.matches[0], settled.residuals[0, 0]
    return search.label(matches), losses


def _unfitted(search: Search, proposals: Array) -> Array:
    matches, outline = np.zeros(len(proposals), MATCH), search.example.template.outline
    for name in (*dict(POSE_FIELDS), "page"):
        matches[name] = proposals[name]
    points = posed_points(matches, outline[:: 1 + len(outline) // 12].T)
    matches["x0"], matches["x1"], matches["y0"], matches["y1"] = (
        f(p, axis=1) for p in (points.real, points.imag) for f in (np.min, np.max)
    )
    return matches


def _pairs_of(search: Search, rng: np.random.Generator) -> Pairs:
    example, postings, pages = search.example, search.shard.postings, search.shard.sheets.pages
    lenient = fitted("lookup") | {
        f"{family}.base": fitted("lookup")[f"{family}.base"] + LENIENCY for family in FAMILY_NAMES
    }
    pairs = find_candidates(make_plan(apply_weights(example, lenient), search.shard.vocabulary), postings, pages)[0]
    proposals = proposals_of(example, search.shard, pairs)
    labels, right = search.label(_unfitted(search, proposals)), []
    for instance in rng.permutation(search.instances)[:INSTANCES]:
        tried = np.flatnonzero(labels == instance)
        tried = tried[:: 1 + len(tried) // PAIRS]
        reached, losses = _each_alone(search, proposals[tried])
        if np.isfinite(losses := np.where(reached == instance, losses, np.inf)).any():
            right.append(tried[losses <= losses.min() + AS_GOOD])
    # Likely pairs are sampled more densely, as they are the ones that a fit must judge.
    chances = (labels == -1) * np.exp(np.minimum(pairs["logit"] - LENIENCY, 1.0) / 2.5)
    chances = np.minimum(1.0, chances * OTHERS / max(chances.sum(), 1e-9))
    wrong = np.flatnonzero(rng.random(len(pairs)) < chances)
    costs = (1 + SETTLING_COST * np.isfinite(_each_alone(search, proposals[wrong])[1])) / chances[wrong]
    chosen, kinds, sizes = pairs[np.concatenate([*right, wrong])], kinds_of(postings), np.array([*map(len, right)], int)
    units = (dict(zip(WEIGHT_NAMES, unit, strict=True)) for unit in np.eye(len(WEIGHT_NAMES)))  # the logit is linear
    features = np.column_stack(
        [logit_of(apply_weights(example, unit), postings, pages, kinds, chosen) for unit in units]
    )
    return Pairs(features[: sizes.sum()], sizes, features[sizes.sum() :], costs * PAGE_PARTS / len(postings.frames))


def _gather(source: int | Path) -> list[Pairs]:
    rng = np.random.default_rng(0)
    return [_pairs_of(search, rng) for search in searches_of(source, PAGES, 1)]


def _fit(examples: list[Pairs], shares: Array, start: Array) -> Array:
    """Minimise the instances lost plus the price of the candidates. An example's cost counts as its logarithm."""
    right, sizes, wrong, costs = map(np.concatenate, zip(*examples, strict=True))
    value = np.concatenate(
        [np.full(len(row.sizes), share / (len(row.sizes) + 1)) for row, share in zip(examples, shares, strict=True)]
    )
    firsts, instance_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    example_of = np.repeat(np.arange(len(examples)), [len(row.wrong) for row in examples])
    basis, limits = np.eye(len(start)), []
    for k, name in enumerate(WEIGHT_NAMES):  # steps of like effect, which leave the family's mean logit alone
        family, _, term = name.partition(".")
        if term not in ("", "base"):
            own = wrong[wrong[:, base := WEIGHT_NAMES.index(f"{family}.base")] > 0, k]
            basis[k, k] = 1 / (own.std() + 0.02)
            basis[base, k] = -own.mean() * basis[k, k]
        limits.append((-start[k] / basis[k, k] if term in PLACE_WEIGHTS else None, None))

    def loss(step: Array) -> tuple[float, Array]:
        weights = start + basis @ step
        logit = right @ weights
        best = np.maximum.reduceat(logit, firsts)
        votes = np.exp(2 * (logit - best[instance_of]))
        totals = np.add.reduceat(votes, firsts)
        lost, kept = expit(-best - np.log(totals) / 2), expit(wrong @ weights)
        spent = USUAL_COST + np.bincount(example_of, costs * kept, len(examples))
        slope = wrong.T @ (PRICE * (shares / spent)[example_of] * costs * kept * (1 - kept))
        slope -= right.T @ ((value * lost * (1 - lost) / totals)[instance_of] * votes)
        total = value @ lost + PRICE * shares @ np.log(spent) + PULL * step @ step
        return 1e3 * total, 1e3 * (basis.T @ slope + 2 * PULL * step)

    step = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=limits, options={"maxiter": 120}).x
    for weights in (start, start + basis @ step):
        lost = value @ (np.maximum.reduceat(right @ weights, firsts) <= 0) / value.sum()
        spent = np.bincount(example_of, costs * (wrong @ weights > 0), len(examples))
        print(f"look-up: {lost:.1%} of the instances lost, median cost {np.median(spent):.0f}", flush=True)
    return np.asarray(weights)


def _save(weights: Path, values: Array) -> None:
    table = dict(zip(WEIGHT_NAMES, (values.round(3) + 0.0).tolist(), strict=True))
    (weights / "lookup.json").write_text(json.dumps(table, indent=1) + "\n")


def fit_lookup(weights: Path, seeds: range, sets: list[Path], effort: float) -> None:
    """Write lookup.json."""
    start = np.array(
        [START.get(family, {}).get(term, 0.0) for family, _, term in (name.partition(".") for name in WEIGHT_NAMES)],
        float,
    )
    _save(weights, start)
    gathered = [*in_processes(_gather, [*sets, *seeds[: 2 + int(SETS * effort)]], 1)]
    groups = [*gathered[: len(sets)], [pairs for some in gathered[len(sets) :] for pairs in some]]
    totals = [*[(1 - DRAWN_SHARE) / max(1, len(sets))] * len(sets), DRAWN_SHARE]
    shares = np.concatenate([np.full(len(some), total / len(some)) for some, total in zip(groups, totals, strict=True)])
    _save(weights, _fit([pairs for some in groups for pairs in some], shares, start))
