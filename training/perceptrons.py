"""Fit the small perceptrons of the score."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from indexer.arrays import Array

STEPS, BATCH, RATE = 1500, 1024, 0.02


def fit_perceptron(
    features: Array, right: Array, weights: Array, hidden: int, decay: float, seed: int = 0
) -> dict[str, Array]:
    """Minimise the weighted log loss, with `decay` on the squares of the hidden layer's weights."""
    torch.manual_seed(seed)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    inputs, targets = (
        torch.tensor((features - mean) / deviation, dtype=torch.float32),
        torch.tensor(right, dtype=torch.float32),
    )
    first, second, direct = (
        torch.nn.Linear(len(mean), hidden),
        torch.nn.Linear(hidden, 1, False),
        torch.nn.Linear(len(mean), 1),
    )
    optimiser = torch.optim.Adam([*first.parameters(), *second.parameters(), *direct.parameters()], RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for rows in np.random.default_rng(seed).choice(len(right), (STEPS, BATCH), p=weights / weights.sum()):
        logits = second(first(inputs[rows]).relu()) + direct(inputs[rows])
        squares = first.weight.square().sum() + second.weight.square().sum() + direct.weight.square().sum() / 4
        optimiser.zero_grad()
        (functional.binary_cross_entropy_with_logits(logits[:, 0], targets[rows]) + decay * squares).backward()
        optimiser.step()
        schedule.step()
    matrix, slopes = first.weight.detach().numpy() / deviation, direct.weight.detach().numpy()[0] / deviation
    return {
        "hidden": matrix.T,
        "hidden_bias": first.bias.detach().numpy() - matrix @ mean,
        "output": second.weight.detach().numpy()[0],
        "direct": slopes,
        "bias": direct.bias.detach().numpy()[0] - slopes @ mean,
    }


def save_perceptron(path: Path, layers: dict[str, Any]) -> None:
    """Write a perceptron as `retrieval.weights` reads it."""
    rounded = {name: np.asarray(values, float).round(5).tolist() for name, values in layers.items()}
    path.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")
