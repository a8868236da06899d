"""The two convolutional networks, and the loop that trains either."""

import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import torch
from onnxruntime.quantization import QuantType, quantize_static
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from indexer.arrays import Array
from retrieval.matching.scoring import FEATURES, VERDICTS
from retrieval.query.roles import ROLES_SHAPE

MUON_RATE, ADAM_RATE, MOMENTUM, DECAY = 0.012, 4e-3, 0.92, 0.03
#: The shares of the steps in which the rates rise from nothing, and fall to it.
WARMING, COOLING = 0.02, 0.75
#: The comparison is not told these features. By them it would shun every symbol that stands in a grid.
WITHHELD = ("inked_around", "run_on")
#: A processor without instructions for bfloat16 takes many times as long in it.
_HAS_BFLOAT16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
PRECISION = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32


def _layer(inputs: int, outputs: int, stride: int = 1, side: int = 3, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class RolesNetwork(nn.Module):
    """A U-Net. Takes (n, 1, *ROLES_SHAPE) tones, and gives the logits of four roles for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(_layer(4, 32, 2, 4), _layer(32, 32)),
                nn.Sequential(_layer(32, 48, 2), _layer(48, 48)),
                nn.Sequential(_layer(48, 64, 2), _layer(64, 64)),
            ]
        )
        self.wide, self.whole = _layer(64, 64, dilation=2), nn.Linear(128, 64)
        self.narrow = nn.ModuleList([nn.Conv2d(64, 48, 1), nn.Conv2d(48, 32, 1)])
        self.up = nn.ModuleList([_layer(48, 48), _layer(32, 32)])
        self.pixels = nn.Conv2d(32, 16, 1)  # four roles for each of four pixels
        down, across = torch.meshgrid(*(torch.linspace(-1, 1, side) for side in ROLES_SHAPE), indexing="ij")
        self.register_buffer("place", torch.stack([down, across])[None] ** 2)

    def forward(self, tone: Tensor) -> Tensor:
        features, skips = torch.cat([tone, (tone + 0.01).sqrt(), self.get_buffer("place") + 0 * tone], 1), []
        features = features.contiguous(memory_format=torch.channels_last)
        for stage in self.down:
            skips.append(features := stage(features))
        whole = self.whole(torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1))
        features = features + self.wide(features + whole[..., None, None])
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = up(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        return functional.pixel_shuffle(self.pixels(features), 2)


class ComparisonNetwork(nn.Module):
    """Takes an example's reference, the maps of some poses and their features; gives each pose its VERDICTS.

    It also marks where the symbol itself, and not clutter, lacks or adds a stroke. Being told that while it learns
    teaches it much more than one verdict a pair does. The maps hold the fine differences already, so the first layer
    can take squares of 4 x 4 samples that do not overlap.
    """

    def __init__(self) -> None:
        super().__init__()
        self.of_example, self.of_page = nn.Conv2d(6, 64, 4), nn.Conv2d(3, 64, 4, bias=False)
        self.near = nn.Sequential(nn.ReLU(inplace=True), _layer(64, 32, side=1), _layer(32, 48))
        self.down, self.far = _layer(48, 64, 2), nn.ModuleList([_layer(64, 64), _layer(64, 64)])
        self.marks, self.standard = nn.Conv2d(64, 8, 1), nn.BatchNorm1d(features := FEATURES.index(VERDICTS[0]))
        self.head = nn.Sequential(nn.Linear(2 * 64 + 48 + 8 + features, 96), nn.ReLU(), nn.Linear(96, len(VERDICTS)))
        self.register_buffer("told", torch.tensor([float(name not in WITHHELD) for name in FEATURES[:features]]))

    def with_marks(self, example: Tensor, maps: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the verdicts, and the logits of the true differences. Both pictures run from 0 to 255."""
        own = functional.conv2d(example, self.of_example.weight / 96, self.of_example.bias, 4)
        near = self.near(functional.conv2d(maps, self.of_page.weight / 48, None, 4) + own)
        far = self.down(near)
        for layer in self.far:
            far = far + layer(far)
        marks = self.marks(far)
        most = [functional.adaptive_max_pool2d(each, 1).flatten(1) / 2 for each in (far, near, marks)]
        verdicts = self.head(torch.cat([far.mean((2, 3)), *most, self.standard(features) * self.get_buffer("told")], 1))
        return verdicts, functional.pixel_shuffle(marks, 2) - 4  # few squares differ

    def forward(self, example: Tensor, maps: Tensor, features: Tensor) -> Tensor:
        return self.with_marks(255 * example, maps.float(), features)[0]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised by Newton-Schulz steps (Jordan et al. 2024). PyTorch's needs bfloat16."""

    def __init__(self, layers: list[nn.Parameter]) -> None:
        super().__init__(layers, {"lr": MUON_RATE})
        self._momenta = {weights: torch.zeros_like(weights) for weights in layers}

    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weights, momentum in self._momenta.items():
            gradient = cast(Tensor, weights.grad)
            ahead = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM).flatten(1)
            matrix = (ahead / (ahead.norm() + 1e-7)).to(PRECISION)
            for _ in range(5):
                gram = matrix @ matrix.T
                matrix = torch.addmm(
                    matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
                )
            weights.data.mul_(1 - rate * DECAY).sub_(matrix.view(weights.shape), alpha=rate)


def train(network: nn.Module, loss_of_batch: Callable[[], Tensor], steps: int) -> None:
    """Minimise a loss: with Muon in the hidden layers, which needs half the steps, and with AdamW in the rest."""
    network.to(memory_format=torch.channels_last).train()
    hidden, others = list[nn.Parameter](), list[nn.Parameter]()
    for weights in network.parameters():
        (hidden if weights.ndim > 1 and len(weights) > 16 else others).append(weights)
    optimisers = [Muon(hidden), torch.optim.AdamW(others, ADAM_RATE, fused=True)]
    schedules = [
        LambdaLR(each, lambda step: min(1, (step + 1) / steps / WARMING, (1 - step / steps) / COOLING))
        for each in optimisers
    ]
    started, total, every = time.monotonic(), 0.0, max(1, steps // 20)
    for step in range(1, steps + 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            loss = loss_of_batch()
        network.zero_grad()
        loss.backward()
        for stepper in (*optimisers, *schedules):
            stepper.step()
        total += loss.item()
        if step % every == 0:
            print(
                f"step {step:,} of {steps:,}: loss {total / every:.4f}, {time.monotonic() - started:.0f} s", flush=True
            )
            total = 0.0
    network.eval()


def export(network: nn.Module, path: Path, **inputs: Tensor) -> None:
    """Save a network for ONNX Runtime, for batches of any size."""
    with warnings.catch_warnings(action="ignore"):
        sizes = {name: {0: f"{name}_rows"} for name in inputs}
        torch.onnx.export(network, (*inputs.values(),), path, input_names=[*inputs], dynamic_axes=sizes, dynamo=False)


def quantize(path: Path, batches: Iterable[dict[str, Array]]) -> None:
    """Make a saved network's convolutions work in bytes, with the ranges that some inputs give. It halves their time.

    Weights keep to 7 bits, as sums of two products overflow on x86 processors without VNNI.
    """
    remaining = iter(batches)
    quantize_static(
        path,
        path,
        SimpleNamespace(get_next=lambda: next(remaining, None)),
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
        per_channel=True,
        reduce_range=True,
        activation_type=QuantType.QUInt8,
    )
