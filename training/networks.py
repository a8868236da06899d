"""The two convolutional networks, and the loop that trains either."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from retrieval.matching.scoring import FEATURES, VERDICTS
from retrieval.query.roles import ROLES_SHAPE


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
    teaches it much more than one verdict a pair does.
    """

    def __init__(self) -> None:
        super().__init__()
        self.of_example, self.of_page = (nn.Conv2d(planes, 32, 4, 2, 1, bias=False) for planes in (6, 3))
        self.near = nn.Sequential(nn.BatchNorm2d(32), nn.ReLU(inplace=True), _layer(32, 48, 2), _layer(48, 48))
        self.far, self.back = nn.Sequential(_layer(48, 64, 2), _layer(64, 64), _layer(64, 64)), nn.Conv2d(64, 48, 1)
        self.joined, self.marks = _layer(48, 32, side=1), nn.Conv2d(32, 2, 1)
        self.standard = nn.BatchNorm1d(features := FEATURES.index(VERDICTS[0]))
        self.head = nn.Sequential(nn.Linear(2 * 64 + 34 + features, 96), nn.ReLU(), nn.Linear(96, len(VERDICTS)))

    def with_marks(self, example: Tensor, maps: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the verdicts, and the logits of the true differences."""
        near = self.near(self.of_example(example) + self.of_page(maps.float() / 255))
        far = self.far(near)
        joined = self.joined(near + functional.interpolate(self.back(far), scale_factor=2.0))
        marks = self.marks(joined) - 4  # few squares differ
        most = [functional.adaptive_max_pool2d(each, 1).flatten(1) for each in (far, joined, marks / 2)]
        return self.head(torch.cat([far.mean((2, 3)), *most, self.standard(features)], 1)), marks

    def forward(self, example: Tensor, maps: Tensor, features: Tensor) -> Tensor:
        return self.with_marks(example, maps, features)[0]


def train(network: nn.Module, loss_of_batch: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Minimise a loss with AdamW and one cycle of the learning rate."""
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.08)
    started, total, every = time.monotonic(), 0.0, max(1, steps // 20)
    for step in range(1, steps + 1):
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of_batch()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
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
