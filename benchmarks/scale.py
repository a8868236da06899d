"""The cost of indexing, updating and searching a large archive, and what the look-up loses, as one table.

python -m benchmarks.scale FOLDER      (made by `benchmarks.archives`; the indexes are left in it)

The small archive is the first tenth of the large one. A page is the area of an A4 at 300 dpi.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

import symspot
from benchmarks.archives import A4_PIXELS, ABSENT, RARE
from benchmarks.labelled import LEAST_OVERLAP, drawings_of, examples_of, overlaps, read_truth, true_boxes
from benchmarks.speed import baseline_seconds, cpu_seconds
from benchmarks.template_matching import HINTS, read_grey
from indexer.arrays import Array
from indexer.store.cache import open_index
from indexer.store.shard import Shard
from indexer.vocabulary.postings import unlisted
from retrieval.lookup.candidates import find_candidates
from retrieval.lookup.rounds import plan_of
from retrieval.options import Options
from retrieval.search import answer
from retrieval.snapshot import spread
from retrieval.symbol import load_symbol

#: Decoding is timed on this many sheets, and matchTemplate on this many for each example.
DECODED, SCANNED = 40, 1
#: The share of the archive that arrives in one night.
NIGHTLY_SHARE = 0.01


class Run(NamedTuple):
    """What one command took: seconds, and peak bytes of memory that is not a mapped file."""

    wall: float
    cpu: float
    memory: int
    child_memory: int


def run(*words: object) -> Run:
    """Run symspot's command line."""
    peaks, started, before = [0, 0], time.monotonic(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "symspot", *map(str, words)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            for member in (process, *process.children()):
                memory = member.memory_info()
                peaks[member is not process] = max(peaks[member is not process], memory.rss - memory.shared)
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(min(0.2, (time.monotonic() - started) / 20))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.monotonic() - started, sum(os.times()[2:4]) - before, *peaks)


def _row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def _index(paths: Sequence[Path], folder: Path, name: str) -> Run:
    """Add some sheets to an archive of links, and bring its index up to date."""
    (folder / name).mkdir(exist_ok=True)
    for path in paths:
        (folder / name / path.name).symlink_to(path.absolute())
    return run("index", folder / name, folder / f"{name}.idx")


def _pages(shards: Sequence[Shard]) -> float:
    return sum(shard.sheets.pages["width"] / A4_PIXELS @ shard.sheets.pages["height"] for shard in shards)


def _measure_indexing(folder: Path) -> None:
    paths = drawings_of(folder)
    sample, pixels, night = paths[:: len(paths) // DECODED], list[int](), round(NIGHTLY_SHARE * len(paths))
    decoding = cpu_seconds(lambda: pixels.extend(read_grey(path).size for path in sample)) / sum(pixels) * A4_PIXELS
    _index(paths[: len(paths) // 10], folder, "small")  # this also compiles the kernels, if need be
    full, update = _index(paths[night:], folder, "large"), _index(paths[:night], folder, "large")
    manifest, shards = open_index(folder / "large.idx")
    pages = _pages(shards)
    _row("sheets; pages; representatives", f"{len(paths):,}; {pages:,.0f}; {len(shards[0].vocabulary.ids):,}")
    _row("indexing a page, against decoding it", f"{full.cpu / pages / decoding:.1f} times ({full.cpu / pages:.2f} s)")
    _row(f"adding {NIGHTLY_SHARE:.0%}, against the full build", f"{update.cpu / full.cpu:.1%}")
    _row("peak memory: a worker; the coordinator", f"{full.child_memory / 1e6:.0f} MB; {full.memory / 1e6:.0f} MB")
    cached = sum(array.nbytes for shard in shards for array in (*shard.sheets, *shard.postings, *shard.texts))
    stored = sum(entry.bytes for entry in manifest.shards)
    _row("a page in the index; in its cache", f"{stored / pages / 1e3:.0f} kB; {cached / pages / 1e3:.0f} kB")


def _searches(index: Path, examples: Sequence[Path]) -> tuple[Array, Array, list[symspot.Hits]]:
    """Return the CPU and the wall seconds of warm searches, and their hits."""
    rows, found = [], list[symspot.Hits]()
    with symspot.connect(index) as client:
        client.search(examples[0])
        for path in examples:
            started, before = time.monotonic(), time.process_time()
            found.append(client.search(path))
            rows.append((time.process_time() - before, time.monotonic() - started))
    return np.array(rows)[:, 0], np.array(rows)[:, 1], found


def _among(hits: symspot.Hits, drawing: str, boxes: Array) -> int:
    """Return how many of some boxes on a drawing have a hit."""
    own = hits.boxes()[np.array([name == drawing for name, _ in hits.places()], bool)]
    return int((overlaps(boxes, own)[0] >= LEAST_OVERLAP).any(axis=1).sum())


def _measure_losses(folder: Path, examples: Sequence[Path], found: Sequence[symspot.Hits]) -> None:
    shards, truth = open_index(folder / "large.idx")[1], read_truth(folder)
    whole, kept, counts, read = [shard._replace(postings=unlisted(shard.postings)) for shard in shards], 0, 0, []
    for path, hits in zip(examples, found, strict=True):
        every = answer(symbol := load_symbol(path), whole, Options(), spread)
        names, counts = np.array([name for name, _ in every.places()]), counts + len(every)
        kept += sum(_among(hits, name, every.boxes()[names == name]) for name in set(names.tolist()))
        look_up = partial(find_candidates, plan_of(symbol.examples[0], shards[0]), pages=shards[0].sheets.pages)
        read.append(look_up(shards[0].postings)[1] / look_up(whole[0].postings)[1])
    _row("postings that the median example may read", f"{np.median(read):.0%}")
    _row("hits kept, of those from reading every posting", f"{kept / counts:.2%} of {counts:,}")
    planted = [
        (_among(hits, path.name, boxes), len(boxes))
        for example, hits in zip(examples, found, strict=True)
        if example.stem in RARE
        for path in drawings_of(folder)
        if len(boxes := true_boxes(truth, path.name, example.stem))
    ]
    _row("planted rare symbols found", "{} of {}".format(*np.sum(planted, axis=0)))


def _measure_searching(folder: Path) -> None:
    examples, paths, rng = examples_of(folder), drawings_of(folder), np.random.default_rng(0)
    (seconds, wall, found), scarce = _searches(folder / "large.idx", examples), RARE.keys() | ABSENT.keys()
    pixels = round(_pages(open_index(folder / "large.idx")[1]) * A4_PIXELS)
    samples = [[paths[number] for number in rng.choice(len(paths), SCANNED)] for _ in examples]
    baselines = [baseline_seconds(*pair, HINTS["schematics"], pixels) for pair in zip(examples, samples, strict=True)]
    ratios = baselines / seconds
    median = int(np.argsort(ratios)[len(ratios) // 2])
    for title, number in (("the median example", median), ("the slowest", ratios.argmin())):
        cost = f"{seconds[number]:.2f} s of CPU, `{examples[number].stem}`"
        _row(f"all hits of {title}, against matchTemplate", f"{ratios[number]:,.0f} times faster ({cost})")
    rows = [number for number, path in enumerate(examples) if path.stem in scarce]
    growth = seconds[rows] / _searches(folder / "small.idx", [examples[number] for number in rows])[0]
    _row("an absent or rare symbol: large against small", f"{np.median(growth):.1f} times the cost")
    _row("the same, large, wall time", f"{np.median(wall[rows]):.2f} s")
    _row("`symspot search` from a cold shell", f"{run('search', folder / 'large.idx', examples[median]).wall:.1f} s")
    _measure_losses(folder, examples, found)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print("| | measured |\n|---|---|")
    _measure_indexing(Path(sys.argv[1]))
    _measure_searching(Path(sys.argv[1]))
