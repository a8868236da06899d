"""Fit the limits of the score's faults, and measure how well such a fit carries over to what it has not seen.

    python -m benchmarks.limits SET... --made-up SET... [--write]

It fits twice. The first fit sees the made-up sets and, of the others, every second sheet and every second
class; its figures are given on that half and on the other sheets and classes. The second sees everything,
and `--write` moves `retrieval/matching/limits.py` halfway to it.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.labelled import ALIKE, WRONG, examples_of, label_boxes, load_shard, measure, read_truth
from indexer.arrays import Array
from retrieval.matching import limits
from retrieval.matching.evidence import CIRCUMSTANCES, CLUTTER, EVIDENCE, FAULTS, WORDING
from retrieval.matching.score import CLUTTER_KNEE, WORDING_CEILING
from retrieval.matching.verification import best_of_each_place, boxes_of, score_proposals
from retrieval.options import ACCEPTED, NEAR_MISS
from retrieval.query.example import load_example
from retrieval.query.model import Model
from retrieval.search import find_proposals

#: The range of each circumstance's power. Noise and intricacy may only widen a limit, a loose fit only narrow it.
POWERS = {
    "roughness": (0, 1.5),
    "size": (-1, 1),
    "wear": (0, 1.5),
    "corners": (0, 1.2),
    "looseness": (-1.5, 0),
    "length": (-1, 1),
}
#: The price of a fault's own power for departing from that of all faults. Size is cheap: it is a choice of unit.
OWN_POWER = 0.0015 * np.array([1, 0.1, 1, 1, 1, 0.3])
#: The price of a limit for departing from 1.5 times what nearly all true instances stay under.
OWN_LIMIT = 0.002
#: How sharply the soft acceptance turns, and the weight of the logistic loss beside the soft F1 in each round.
SHARPNESS, LOGISTIC = 2.5, (1.0, 0.4, 0.15, 0.1)
MADE_UP_WEIGHT = 0.8
#: The result is the mean of this many fits, each with the examples weighted at random. One alone is fickle.
BAGS = 6
#: Limits that are set and not fitted: they keep out hatching, grids and filled twins, of which the sets have few.
FIXED = {"covered": 0.4, "crowded": 1.3, "overrun": 0.42, "plugged": 6.5, "hollow": 0.13}

_NEAR = (1 / NEAR_MISS - 1) / (1 / ACCEPTED - 1)
_F, _C = len(FAULTS), len(CIRCUMSTANCES)


class Trial(NamedTuple):
    """Every pose that one example's search scored."""

    model: Model
    matches: Array
    evidence: Array  #: (n, faults and circumstances)
    labels: Array
    homes: Array  #: the page of each true instance
    weight: float

    def on_sheets(self, parity: int) -> "Trial":
        """Return the trial on every second sheet."""
        kept = self.matches["page"] % 2 == parity
        return self._replace(
            matches=self.matches[kept],
            evidence=self.evidence[kept],
            labels=self.labels[kept],
            homes=self.homes[self.homes % 2 == parity],
        )


def collect(folder: Path, weight: float) -> list[Trial]:
    """Search a set with each of its examples, keeping all evidence."""
    shard, truth, trials = load_shard(folder), read_truth(folder), []
    for path in examples_of(folder):
        example = load_example(path)
        proposals = find_proposals(example, shard)
        evidence = np.empty(2 * len(proposals), EVIDENCE)
        matches = score_proposals(example.model, shard.sheets, proposals, example.smallest, 0.0, evidence).copy()
        labels, homes = label_boxes(
            truth, path.stem, [source.drawing for source in shard.sources], matches["page"], boxes_of(matches)
        )
        values = evidence[: len(matches)].view(float).reshape(-1, _F + _C).astype(np.float32)
        trials.append(Trial(example.model, matches, values, labels, homes, weight / len(examples_of(folder))))
    return trials


def _terms(evidence: Array, table: Array) -> Array:
    """Return each fault over its limit, squared. `table` is (1 + circumstances, faults): log limits, then powers."""
    table = table.astype(np.float32)
    return np.asarray(evidence[:, :_F] ** 2 * np.exp((-2 * (table[0] + evidence[:, _F:] @ table[1:])).clip(-30, 30)))


def _total(terms: Array) -> Array:
    clutter, wording = (terms[:, group].sum(axis=1, dtype=float) for group in (CLUTTER, WORDING))
    tempered = CLUTTER_KNEE * np.log1p(clutter / CLUTTER_KNEE) + wording / (1 + wording / WORDING_CEILING)
    return np.asarray(terms.sum(axis=1, dtype=float) - clutter - wording + tempered).clip(0)


def ranked(trial: Trial, table: Array) -> tuple[Array, Array, Array]:
    """Return the poses that would be hits under a table, best first, their sums, and which are right."""
    sums, matches = _total(_terms(trial.evidence, table)), trial.matches.copy()
    matches["score"] = -sums
    hits = best_of_each_place(trial.model, matches)
    hits = hits[np.argsort(sums[hits], kind="stable")]
    hits = hits[trial.labels[hits] != ALIKE]
    first = np.isin(np.arange(len(hits)), np.unique(trial.labels[hits], return_index=True)[1])
    return hits, sums[hits], first & (trial.labels[hits] >= 0)


def _telling_cases(trial: Trial, table: Array) -> Array:
    """Return the best pose of each true instance, and the most tempting wrong hits."""
    true = np.flatnonzero(trial.labels >= 0)
    true = true[np.argsort(_total(_terms(trial.evidence[true], table)))]
    hits = ranked(trial, table)[0]
    return np.concatenate(
        [
            true[np.unique(trial.labels[true], return_index=True)[1]],
            hits[trial.labels[hits] == WRONG][: 50 + len(trial.homes)],
        ]
    )


def _improve(trials: list[Trial], start: Array, prior: Array, logistic: float) -> Array:
    """Minimise 1 - soft F1 over the examples, a robust logistic loss and the prices. Common powers come last."""
    cases = [_telling_cases(trial, start[:-_C].reshape(-1, _F)) for trial in trials]
    evidence = np.concatenate([trial.evidence[rows] for trial, rows in zip(trials, cases, strict=True)])
    true = np.concatenate([trial.labels[rows] >= 0 for trial, rows in zip(trials, cases, strict=True)])
    owner, sign = np.repeat(np.arange(len(trials)), list(map(len, cases))), 2 * true - 1.0
    counts = np.array([len(trial.homes) for trial in trials])
    # A class with few instances is weak evidence, and a common one matters to more people.
    weights = (
        np.array([trial.weight for trial in trials])
        * np.minimum(1, (counts + 2) / 8)
        * np.maximum(1, counts / 20) ** 0.25
    )
    case_weights = logistic * (weights / (counts + 4))[owner]
    design = np.column_stack([np.ones(len(evidence), np.float32), evidence[:, _F:]])

    def loss(values: Array) -> tuple[float, Array]:
        table = values[:-_C].reshape(-1, _F)
        terms = _terms(evidence, table)
        total = _total(terms) + 1e-4
        terms[:, CLUTTER] /= 1 + terms[:, CLUTTER].sum(axis=1, keepdims=True) / CLUTTER_KNEE  # now each one's slope
        terms[:, WORDING] /= (1 + terms[:, WORDING].sum(axis=1, keepdims=True) / WORDING_CEILING) ** 2
        odds = -SHARPNESS * np.log(total)
        chance, surprise = expit(odds), np.logaddexp(0, -sign * odds)
        below = np.bincount(owner, chance, len(trials)) + np.maximum(counts, 1)
        f1 = 2 * np.bincount(owner, chance * true, len(trials)) / below
        by_odds = -(weights / below)[owner] * (2 * true - f1[owner]) * chance * (1 - chance)
        by_odds -= case_weights * sign * expit(-sign * odds) / (1 + surprise / 2)
        gradient = (design.T @ (terms * (2 * SHARPNESS * by_odds / total).astype(np.float32)[:, None])).astype(float)
        own = table[1:] - values[-_C:, None]
        size = np.sqrt(own**2 + 0.01)
        gradient[0] += 2 * OWN_LIMIT * (table[0] - prior)
        gradient[1:] += (pull := OWN_POWER[:, None] * own / size)
        price = (OWN_POWER @ size).sum() + OWN_LIMIT * ((table[0] - prior) ** 2).sum()
        return weights @ (1 - f1) + 2 * case_weights @ np.log1p(surprise / 2) + price, np.append(
            gradient, -pull.sum(axis=1)
        )

    ranges: list[tuple[float | None, float | None]] = [
        (np.log(FIXED[fault]),) * 2 if fault in FIXED else (None, None) for fault in FAULTS
    ]
    ranges += [(0, 0) if fault in FIXED else POWERS[name] for name in CIRCUMSTANCES for fault in FAULTS] + [
        (None, None)
    ] * _C
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=ranges, options={"maxiter": 120}).x)


def fit(trials: list[Trial]) -> Array:
    """Return the table that best separates the trials' right poses from the wrong."""
    true = np.concatenate([trial.evidence[trial.labels >= 0, :_F] for trial in trials])
    prior = np.log(np.maximum(1.5 * np.quantile(true, 0.97, axis=0), 0.15))
    rng, tables = np.random.default_rng(0), []
    for _ in range(BAGS):
        drawn = [trial._replace(weight=trial.weight * rng.gamma(2, 0.5)) for trial in trials]
        values = np.append(prior, np.zeros(_C * _F + _C))
        for logistic in LOGISTIC:
            values = _improve(drawn, values, prior, logistic)
        tables.append(values[:-_C].reshape(-1, _F))
    return np.asarray(np.mean(tables, axis=0))


def figures(trials: list[Trial], table: Array) -> str:
    """Return mAP and F1 over the trials that have instances."""
    rows = []
    for trial in (trial for trial in trials if len(trial.homes)):
        _, sums, right = ranked(trial, table)
        rows.append(measure(right[sums <= _NEAR], sums[sums <= _NEAR] <= 1, len(trial.homes)))
    return " / ".join(f"{np.mean([row[name] for row in rows]):.3f}" for name in ("mAP", "F1"))


def write(table: Array) -> None:
    """Move the table in the product's source halfway to this one, since successive fits differ on near twins."""
    table = (table + np.array([(np.log(limits.LIMITS[name][0]), *limits.LIMITS[name][1:]) for name in FAULTS]).T) / 2
    path = Path(limits.__file__)
    rows = []
    for name, (limit, *powers) in zip(FAULTS, table.T, strict=True):
        numbers = [str(float(f"{np.exp(limit):.2g}")), *(f"{power:z.2f}" for power in powers)]
        rows.append(f'    "{name}": ({", ".join(numbers)}),\n')
    path.write_text(path.read_text().partition("LIMITS = ")[0] + "LIMITS = {\n" + "".join(rows) + "}\n")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--made-up", nargs="*", type=Path, default=[])
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    sets = {folder.name: collect(folder, 1.0) for folder in arguments.sets}
    made_up = [trial for folder in arguments.made_up for trial in collect(folder, MADE_UP_WEIGHT)]
    halves = {
        name: [[trial.on_sheets(half) for trial in trials[half::2]] for half in (0, 1)] for name, trials in sets.items()
    }
    on_half = fit(
        made_up + [trial._replace(weight=2 * trial.weight) for tuning, _ in halves.values() for trial in tuning]
    )
    on_all = fit(made_up + [trial for trials in sets.values() for trial in trials])
    print("| set | half fit, its own half | half fit, the other half | full fit, everything |\n|---|---|---|---|")
    for name, (tuning, other) in halves.items():
        print(f"| {name} | {figures(tuning, on_half)} | {figures(other, on_half)} | {figures(sets[name], on_all)} |")
    if arguments.write:
        write(on_all)


if __name__ == "__main__":
    main()
