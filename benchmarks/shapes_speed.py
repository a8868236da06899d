"""Wall time and peak memory of `symspot shapes`, from the start of its process, on SVG files of curved shapes.

python -m benchmarks.shapes_speed [--html] [SHAPES...]      (by default 3,000 and 100,000; the former with --html too)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

#: Shapes in a file, kinds of shape, and curves in a shape. No two shapes are equal.
PER_FILE, KINDS, CURVES = 20, 60, 16


def write_clip_art(folder: Path, count: int) -> None:
    """Write noisy copies of some random blobs, each at its own place, size and angle."""
    rng = np.random.default_rng(0)
    turns = np.exp(2j * np.pi * np.arange(3 * CURVES) / (3 * CURVES))
    waves = rng.normal(0, 0.12, (KINDS, 6, 2)) @ [1, 1j] @ turns ** np.arange(2, 8)[:, None]
    for number in range(count // PER_FILE):
        paths = []
        for kind in rng.integers(KINDS, size=PER_FILE):
            radii = np.exp(waves[kind].real + rng.normal(0, 0.02, len(turns))) * rng.uniform(20, 60)
            points = radii * turns * np.exp(1j * rng.uniform(0, 7)) + complex(*rng.uniform(100, 900, 2))
            pairs = [f"{point.real:.3f},{point.imag:.3f}" for point in points.tolist()]
            paths.append(f'<path d="M{pairs[-1]} C{" ".join(pairs)} z"/>')
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="1000">{"".join(paths)}</svg>'
        (folder / f"{number}.svg").write_text(svg)


def measure(*words: str) -> str:
    """Run the command, and return its time and memory."""
    started, command = time.perf_counter(), [sys.executable, "-m", "symspot", "shapes", *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    for shapes in [int(word) for word in sys.argv[1:] if word != "--html"] or (3000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            write_clip_art(Path(scratch), shapes)
            print(f"{shapes:,} shapes, as JSON: {measure(scratch, '--format', 'json')}", flush=True)
            if shapes <= 10_000 or "--html" in sys.argv:
                print(f"{shapes:,} shapes, with --html: {measure(scratch, '--html', f'{scratch}/all.html')}")
