"""Fit the weights of the look-up's logit: as few candidates as may be, yet one that leads to each instance.

python -m benchmarks.lookup_weights SET... [--write]

Pairs are gathered with the present weights, made more lenient, so run it again until the weights settle.
A set that is named twice counts twice. Only its first PAGES drawings are used.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.labelled import Truth, examples_of, label_boxes, load_shard, read_truth
from benchmarks.parts import posed_boxes
from indexer.arrays import Array
from indexer.store.shard import Shard
from indexer.strokes.sheets import Sheets
from indexer.vocabulary.postings import kinds_of
from retrieval.lookup import weights as fitted
from retrieval.lookup.candidates import find_candidates, logit_of
from retrieval.lookup.logit import Weights
from retrieval.lookup.weighing import weigh_probes
from retrieval.matching.evidence import EVIDENCE
from retrieval.matching.verification import boxes_of, propose, score_proposals
from retrieval.options import ACCEPTED, NEAR_MISS
from retrieval.query.example import Example, load_example

PAGES = 64
#: Logit that are added while gathering. Of an example, this many instances, pairs on each, and other pairs are kept.
LENIENCY, INSTANCES, PAIRS, OTHERS = 8.0, 60, 40, 1000
#: A pair that is scored costs this many that fail at once.
SCORING_COST = 12.0
#: What a page with USUAL_COST of them weighs against losing every instance, and the pull towards the present weights.
PRICE, USUAL_COST, PULL = 0.016, 150.0, 3e-5


class Pairs(NamedTuple):
    """Of one example: pairs that lead to instances, by instance, and a sample of those on none."""

    right: Array  #: (n, weights) features
    firsts: Array  #: where each instance's pairs start
    value: Array  #: by instance
    wrong: Array
    counts: Array  #: pairs a page that each wrong one stands for
    costs: Array


def _alone(example: Example, sheets: Sheets, proposals: Array, floor: float) -> Iterator[Array]:
    """Yield what each proposal gives when no other is tried: one MATCH or none."""
    nowhere = np.empty(0, EVIDENCE)
    for index in range(len(proposals)):
        yield score_proposals(example.model, sheets, proposals[index : index + 1], example.smallest, floor, nowhere)[:1]


def _gather(path: Path, shard: Shard, truth: Truth, rng: np.random.Generator) -> Pairs:
    example, postings, pages = load_example(path), shard.postings, shard.sheets.pages
    probes, name, drawings = example.probes, path.stem.partition("~")[0], [row.drawing for row in shard.sources]
    lenient = weigh_probes(probes, example.model, fitted.FITTED._replace(base=fitted.FITTED.base + LENIENCY))
    pairs = find_candidates(lenient, postings, pages)[0]
    proposals = propose(pairs, probes.frames, postings.frames)
    labels, homes = label_boxes(truth, name, drawings, pairs["page"], posed_boxes(example, proposals))
    right, value = [], []
    for instance in rng.permutation(len(homes))[:INSTANCES]:
        tried = np.flatnonzero(labels == instance)[:PAIRS]
        found = list(_alone(example, shard.sheets, proposals[tried], NEAR_MISS))
        if tried := [pair for pair, match in zip(tried, found, strict=True) if len(match)]:  # type: ignore[assignment]
            matches = np.concatenate(found)
            scores = matches["score"] * (
                label_boxes(truth, name, drawings, matches["page"], boxes_of(matches))[0] == instance
            )
            if scores.max() >= NEAR_MISS:
                right.append(np.array(tried)[scores >= min(ACCEPTED, max(NEAR_MISS, scores.max() - 0.1))])
                value.append(1.0 if scores.max() >= ACCEPTED else 0.6)
    # Likely pairs are sampled more densely, as they are the ones that a fit must judge.
    chances = (labels < 0) * np.exp(np.minimum(pairs["logit"] - LENIENCY, 1.0) / 2.5)
    chances = np.minimum(1.0, chances * OTHERS / max(chances.sum(), 1e-9))
    wrong = np.flatnonzero(rng.random(len(pairs)) < chances)
    scored = np.array([len(match) for match in _alone(example, shard.sheets, proposals[wrong], 1.0)])
    chosen, kinds = pairs[np.concatenate([*right, wrong])], kinds_of(postings)
    features = np.column_stack(  # the logit are linear in the weights
        [
            logit_of(weigh_probes(probes, example.model, Weights(*unit)), postings, pages, kinds, chosen)
            for unit in np.eye(len(Weights._fields)).tolist()
        ]
    )
    sizes, counts = np.array([len(some) for some in right], int), 1 / chances[wrong] / len(pages)
    return Pairs(
        features[: sizes.sum()],
        np.cumsum(sizes) - sizes,
        np.array(value) / (len(value) + 3),
        features[sizes.sum() :],
        counts,
        counts * (1 + SCORING_COST * scored),
    )


def _fit(sets: list[list[Pairs]]) -> Weights:
    """Minimise the instances lost plus the price of the candidates. An example's cost counts as its logarithm."""
    examples, start = [pairs for some in sets for pairs in some], np.array(fitted.FITTED)
    shares = np.concatenate([np.full(len(some), 1 / len(some) / len(sets)) for some in sets])
    right, wrong, costs = (
        np.concatenate([getattr(row, name) for row in examples]) for name in ("right", "wrong", "costs")
    )
    sizes = np.concatenate([np.diff(row.firsts, append=len(row.right)) for row in examples])
    value = np.concatenate([row.value * share for row, share in zip(examples, shares, strict=True)])
    firsts, instance_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    example_of = np.repeat(np.arange(len(examples)), [len(row.wrong) for row in examples])
    middle, spread = wrong.mean(axis=0), wrong.std(axis=0) + 0.05
    basis = np.diag(1 / spread)  # steps of like effect, which leave the mean logit alone
    basis[0], basis[0, 0] = -middle / spread, 1.0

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
        loss = value @ lost + PRICE * shares @ np.log(spent) + PULL * step @ step
        return 1e3 * loss, 1e3 * (basis.T @ slope + 2 * PULL * step)

    limits = [(None, None), *((-weight * scale, None) for weight, scale in zip(start[1:], spread[1:], strict=True))]
    step = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=limits).x
    return Weights(*np.abs(start + basis @ step).round(2).tolist())._replace(
        base=round(float((start + basis @ step)[0]), 2)
    )


def _describe(examples: list[Pairs], weights: Weights) -> str:
    lost = sum(
        row.value @ (np.maximum.reduceat(row.right @ weights, row.firsts) <= 0) for row in examples if len(row.value)
    )
    counts, costs = np.median([[some @ (row.wrong @ weights > 0) for some in row[4:]] for row in examples], axis=0)
    share = lost / sum(row.value.sum() for row in examples)
    return f"lost {share:5.1%}, {counts:4.0f} wrong a page, cost {costs:5.0f}"


def main() -> None:
    """Fit, and print each set's figures before and after."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--write", action="store_true", help="replace retrieval/lookup/weights.py")
    arguments, rng, gathered = parser.parse_args(), np.random.default_rng(0), {}
    for folder in dict.fromkeys(arguments.sets):
        shard, truth = load_shard(folder, PAGES), read_truth(folder)
        gathered[folder] = [_gather(path, shard, truth, rng) for path in examples_of(folder)]
    weights = _fit([gathered[folder] for folder in arguments.sets])
    for folder, examples in gathered.items():
        print(f"{folder.name:16} {_describe(examples, fitted.FITTED)}  ->  {_describe(examples, weights)}")
    table = "".join(f"    {name}={value},\n" for name, value in weights._asdict().items())
    print(weights)
    if arguments.write:
        source = Path(fitted.__file__)
        source.write_text(re.sub(r"= Weights\(.*", f"= Weights(\n{table})\n", source.read_text(), flags=re.DOTALL))


if __name__ == "__main__":
    main()
