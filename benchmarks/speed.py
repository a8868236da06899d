"""Indexing against decoding, and a warm search against matchTemplate, as ratios of CPU time in one run.

python -m benchmarks.speed SET [KIND]      (KIND names the baseline's hints, by default the set's name)
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import symspot
from benchmarks.labelled import drawings_of, examples_of
from benchmarks.template_matching import HINTS, Hints, make_templates, read_grey, reduced, scan_page

#: The baseline is timed on this many pages for each example, and multiplied up by area.
SAMPLED_PAGES = 2


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the CPU time of some work, that of threads and finished child processes included."""
    own, children = time.process_time(), sum(os.times()[2:4])
    work()
    return time.process_time() - own + sum(os.times()[2:4]) - children


def baseline_seconds(example: Path, pages: list[Path], hints: Hints, pixels: int) -> float:
    """Return the time that matchTemplate would take over an archive of `pixels`, decoding aside."""
    templates, greys = list(make_templates(read_grey(example), hints)), [read_grey(page) for page in pages]
    seconds = sum(
        cpu_seconds(partial(scan_page, "", reduced(grey, hints.reduction), templates, hints)) for grey in greys
    )
    return seconds * pixels / sum(grey.size for grey in greys)


def main(folder: Path, hints: Hints) -> None:
    """Run the benchmark."""
    cv2.setNumThreads(1)
    drawings, examples = drawings_of(folder), examples_of(folder)
    sizes: list[int] = []
    decoding = cpu_seconds(lambda: sizes.extend(read_grey(path).size for path in drawings))
    with tempfile.TemporaryDirectory() as index:
        symspot.build(drawings[0], index)  # compiles the kernels, if need be
        indexing = cpu_seconds(partial(symspot.build, folder / "drawings", index))
        with symspot.connect(index) as client:
            client.search(examples[0])
            searches = np.array(
                [np.median([cpu_seconds(partial(client.search, path)) for _ in range(3)]) for path in examples]
            )
            stored = client.info()["bytes"]
    rng = np.random.default_rng(0)
    samples = [[drawings[number] for number in rng.choice(len(drawings), SAMPLED_PAGES)] for _ in examples]
    ratios = [
        baseline_seconds(path, sample, hints, sum(sizes)) for path, sample in zip(examples, samples, strict=True)
    ] / searches
    print(f"{len(drawings)} pages; the index takes {stored / len(drawings) / 1e3:.0f} kB a page")
    print(f"indexing: {indexing / len(drawings) * 1e3:.0f} ms a page, {indexing / decoding:.1f} times decoding")
    slowest = ratios.argmin()
    print(f"median example: {np.median(searches) * 1e3:.0f} ms, {np.median(ratios):.0f} times matchTemplate's speed")
    print(f"slowest, {examples[slowest].stem}: {searches[slowest] * 1e3:.0f} ms, {ratios[slowest]:.0f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]), HINTS[Path(sys.argv[-1]).name])
