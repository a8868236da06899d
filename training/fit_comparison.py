"""Fit the two screens of the cascade, and train the network that compares patches. All learn from drawn pages alone."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retrieval.matching.comparison import MEASURES
from retrieval.matching.scoring import FEATURES
from retrieval.query.patches import COLUMNS, ROWS
from retrieval.weights import perceptron_logits
from training.networks import PRECISION, ComparisonNetwork, export, quantize, train
from training.perceptrons import fit_perceptron, save_perceptron
from training.pose_samples import UNKNOWN, Pairs, pair_samples, screen_samples
from training.workers import in_processes

#: The drawn sets and the hidden units of the screens.
SCREEN_SETS, SCREEN_HIDDEN = 200, 32
#: For each, the number of its features and the share of right poses that it turns away.
SCREENS = {
    "after_fit": (FEATURES.index(MEASURES[0]), 0.004),
    "after_measures": (FEATURES.index(MEASURES[-1]) + 1, 0.008),
}
SETS, STEPS, BATCH = 2000, 22_000, 128
#: The examples whose pairs give the ranges of the activations.
CALIBRATING = 300
#: The weight in the loss of the verdict on lettering, and of the marks of true differences.
LETTERING_WEIGHT, MARKS_WEIGHT = 0.3, 12.0


def fit_screens(weights: Path, seeds: range, effort: float) -> None:
    """Write after_fit.json and after_measures.json."""
    samples = in_processes(screen_samples, seeds[: 2 + int(SCREEN_SETS * effort)])
    features, right = map(np.concatenate, zip(*samples, strict=True))
    for name, (columns, lost) in SCREENS.items():
        layers = fit_perceptron(features[:, :columns], right, np.where(right, 4.0, 1.0), SCREEN_HIDDEN, 5e-5)
        logits = perceptron_logits(layers, features)
        layers["bias"] -= (least := np.quantile(logits[right], lost))
        print(f"{name}: passes {np.mean(logits[~right] > least):.1%} of the wrong poses", flush=True)
        save_perceptron(weights / f"{name}.json", layers)
        features, right = features[logits > least], right[logits > least]


def draw_pairs(seeds: range, effort: float) -> Pairs:
    """Return the network's training set."""
    samples = in_processes(pair_samples, seeds[: 2 + int(SETS * effort)])
    return Pairs(*map(np.concatenate, zip(*samples, strict=True)))


def _losses(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), truth.float(), reduction="none") * (
        truth != UNKNOWN
    )


def fit_comparison(weights: Path, pairs: Pairs, effort: float) -> None:
    """Write comparison.onnx."""
    examples, counts, maps, features, verdicts, differences = map(torch.from_numpy, pairs)
    owners, maps, network = torch.repeat_interleave(counts), maps.view(-1, 3, ROWS, COLUMNS), ComparisonNetwork()

    def loss_of_batch() -> Tensor:
        rows, flips = torch.randint(len(maps), (BATCH,)), [axis for axis in (2, 3) if torch.rand(()) < 0.5]
        shown, seen = (
            each.flip(flips).to(PRECISION, memory_format=torch.channels_last)
            for each in (examples.index_select(0, owners[rows]), maps.index_select(0, rows))
        )
        logits, marks = network.with_marks(shown, seen, features[rows])
        symbol, lettering = _losses(logits, verdicts[rows]).mean(0)
        return (
            symbol + LETTERING_WEIGHT * lettering + MARKS_WEIGHT * _losses(marks, differences[rows].flip(flips)).mean()
        )

    print(
        f"{len(maps):,} pairs of {len(examples):,} examples, {(verdicts[:, 0] == 1).float().mean():.0%} right",
        flush=True,
    )
    train(network, loss_of_batch, 2 + int(STEPS * effort))
    batches = [
        {"example": examples[k : k + 1] / 255, "maps": maps[owners == k], "features": features[owners == k]}
        for k in torch.nonzero(counts > 1)[:CALIBRATING, 0].tolist()
    ]
    export(network, path := weights / "comparison.onnx", **batches[0])
    quantize(path, ({name: each.numpy() for name, each in batch.items()} for batch in batches))
