"""Train the network that gives an example's pixels their roles."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks import RolesNetwork, export, train
from training.role_samples import role_samples
from training.workers import in_processes

SETS, STEPS, BATCH = 1600, 4000, 48


def fit_roles(weights: Path, seeds: range, effort: float) -> None:
    """Write roles.onnx."""
    samples = torch.from_numpy(np.concatenate([*in_processes(role_samples, seeds[: 1 + int(SETS * effort)])]))
    network = RolesNetwork()

    def loss_of_batch() -> Tensor:
        batch = samples[torch.randint(len(samples), (BATCH,))].flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
        tone = (batch[:, :1] / 255) ** (0.7 + 0.6 * torch.rand(BATCH, 1, 1, 1))
        losses = functional.cross_entropy(network(tone).float(), batch[:, 1].long(), reduction="none")
        ink = (tone[:, 0] - 0.08).clamp(0, 0.4)  # paper has no role
        return ((losses * ink).sum((1, 2)) / (ink.sum((1, 2)) + 20)).mean()

    train(network, loss_of_batch, 2 + int(STEPS * effort))
    export(nn.Sequential(network, nn.Softmax(1)).eval(), weights / "roles.onnx", tone=samples[:2, :1] / 255)
