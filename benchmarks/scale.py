"""The cost of indexing, updating and searching a small and a large generated archive, as one table.

python -m benchmarks.scale SET FOLDER [--pages 1000 10000] [--plot FILE.png]

SET is the schematics. FOLDER keeps the generated drawings for the next run; it needs 8 GB in all, and half an hour.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

import symspot
from benchmarks.accuracy import Found, score_set
from benchmarks.archives import A4_PIXELS, ABSENT, RARE, Sheet, generate, plan_sheets
from benchmarks.labelled import Truth, examples_of, read_truth
from benchmarks.speed import SAMPLED_PAGES, baseline_seconds, cpu_seconds
from benchmarks.template_matching import HINTS, read_grey
from indexer.store.cache import open_index
from retrieval.options import Options
from retrieval.search import answer
from retrieval.symbol import load_symbol

#: Decoding is timed on this many PNG sheets. The share of the large archive that arrives in one night.
DECODED, NIGHTLY_SHARE = 100, 0.01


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


def _link(sheets: Sequence[Sheet], drawings: Path, archive: Path) -> Path:
    archive.mkdir(exist_ok=True)
    for sheet in sheets:
        (archive / sheet.name).symlink_to(drawings.absolute() / sheet.name)
    return archive


def _pages(sheets: Sequence[Sheet]) -> float:
    return sum(sheet.size[0] * sheet.size[1] for sheet in sheets) / A4_PIXELS


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return CPU and wall seconds."""
    started = time.monotonic()
    return cpu_seconds(work), time.monotonic() - started


def _searches(index: Path, examples: Sequence[Path], top: int | None = None) -> np.ndarray:
    """Return the (examples, 2) CPU and wall seconds of warm searches."""
    with symspot.connect(index) as client:
        client.search(examples[0])
        return np.array([_timed(partial(client.search, path, top=top)) for path in examples])


def _f1(index: Path, examples: Sequence[Path], truth: Truth) -> float:
    with symspot.connect(index) as client:
        hits: dict[str, list[Found]] = {
            path.stem: [(hit.drawing, hit.box, hit.score, True) for hit in client.search(path)] for path in examples
        }
    return score_set(truth, hits)[0]["F1"]


def _plot(index: Path, curves: dict[str, tuple[Path, int | None]], path: Path) -> None:
    from matplotlib.figure import Figure

    shards, figure = open_index(index)[1], Figure(figsize=(6.4, 3.8), layout="tight")
    axes = figure.subplots()
    counts = np.unique(np.geomspace(1, len(shards), 7).round().astype(int))
    pages = np.cumsum([(shard.sheets.pages["width"] * shard.sheets.pages["height"]).sum() for shard in shards])
    for label, (example, top) in curves.items():
        seconds = [cpu_seconds(partial(answer, load_symbol(example), shards[:n], Options(top=top))) for n in counts]
        axes.loglog(pages[counts - 1] / A4_PIXELS, np.multiply(seconds, 1e3), "o-", label=label)
    axes.set(xlabel="A4 pages", ylabel="CPU time of a search, ms")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def _row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def _measure_indexing(small: list[Sheet], large: list[Sheet], drawings: Path, work: Path) -> None:
    sample = [sheet for sheet in small if sheet.suffix == ".png"][:DECODED]
    decoding = cpu_seconds(lambda: [read_grey(drawings / sheet.name).size for sheet in sample]) / _pages(sample)
    archive, early = _link(small, drawings, work / "small"), large[: -max(1, round(NIGHTLY_SHARE * len(large)))]
    one, two = (run("index", archive, work / name, "--workers", n) for name, n in (("alone.idx", 1), ("small.idx", 2)))
    cost = two.cpu / _pages(small)
    _row("indexing a page, against decoding it", f"{cost / decoding:.1f} times ({cost * 1e3:.0f} ms)")
    _row("two workers against one, wall time", f"{one.wall / two.wall:.2f} times faster")
    update = partial(run, "index", _link(early, drawings, work / "large"), work / "large.idx", "--workers", 2)
    full = update()
    _row("indexing a page, large against small", f"{full.cpu / _pages(early) / cost:.2f} times")
    _row("peak memory: a worker; the coordinator", f"{full.child_memory / 1e6:.0f} MB; {full.memory / 1e6:.0f} MB")
    _link(large[len(early) :], drawings, work / "large")
    _row(f"adding {NIGHTLY_SHARE:.0%}, against the full build", f"{update().cpu / full.cpu:.1%}")
    _row(f"an update with no change, {len(large):,} files", f"{update().wall:.1f} s")


def _measure_searching(source: Path, folder: Path, small: list[Sheet], large: list[Sheet], work: Path) -> list[Path]:
    """Return the median example and the one with most hits."""
    examples, rng = [folder / "queries" / path.name for path in examples_of(source)], np.random.default_rng(0)
    scarce = [folder / "queries" / f"{name}.png" for name in RARE | ABSENT]
    truth, labels = read_truth(folder), {}
    for sheet in small:
        labels[Path(sheet.name).stem] = truth[Path(sheet.name).stem]
    commonest = int(
        np.argmax([sum(row[0] == path.stem for rows in labels.values() for row in rows) for path in examples])
    )
    first = run("search", work / "large.idx", examples[commonest])
    _row("peak memory: a search of the large index that fills its cache", f"{first.memory / 1e6:.0f} MB")
    manifest, shards = open_index(work / "large.idx")
    cached = sum(array.nbytes for shard in shards for array in (*shard.sheets, *shard.postings, *shard.texts))
    stored = sum(entry.bytes for entry in manifest.shards)
    _row(
        "a page in the index; in its cache",
        "; ".join(f"{size / _pages(large) / 1e3:.0f} kB" for size in (stored, cached)),
    )

    seconds, paths = (
        _searches(work / "small.idx", examples)[:, 0],
        [folder / "drawings" / sheet.name for sheet in small],
    )
    samples = [[paths[number] for number in rng.choice(len(paths), SAMPLED_PAGES)] for _ in examples]
    pixels = round(_pages(small) * A4_PIXELS)
    ratios = [
        baseline_seconds(*pair, HINTS["schematics"], pixels) for pair in zip(examples, samples, strict=True)
    ] / seconds
    median = int(np.argsort(ratios)[len(ratios) // 2])
    for title, number in (
        ("the median example", median),
        ("the commonest", commonest),
        ("the slowest", ratios.argmin()),
    ):
        what = f"all hits of {title} (`{examples[number].stem}`), against matchTemplate"
        _row(what, f"{ratios[number]:,.0f} times faster ({seconds[number] * 1e3:.0f} ms)")
    for title, some, top in (("an absent or rare symbol", scarce, None), ("`--top 20`", examples, 20)):
        near, far = (_searches(work / name, some, top) for name in ("small.idx", "large.idx"))
        growth = far[:, 0] / near[:, 0]
        _row(f"{title}, large against small: median; worst", f"{np.median(growth):.1f}; {growth.max():.1f} times")
        _row(f"{title}, large, wall time: median; worst", f"{np.median(far[:, 1]):.2f}; {far[:, 1].max():.2f} s")
    cold = [run("search", work / name, examples[median]).wall for name in ("small.idx", "large.idx")]
    _row("`symspot search` from a cold shell: small; large", "{:.1f}; {:.1f} s".format(*cold))
    _row("`symspot --help`", f"{run('--help').wall:.2f} s")
    symspot.build(source / "drawings", work / "source.idx")
    scores = _f1(work / "small.idx", examples, labels), _f1(work / "source.idx", examples, read_truth(source))
    _row("F1: the small archive; the set that it came from", "{:.3f}; {:.3f}".format(*scores))
    return [examples[median], examples[commonest]]


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, nargs=2, default=(1000, 10000))
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    source, folder = arguments.set, arguments.folder
    small, large = list(plan_sheets(source, arguments.pages[0])), generate(source, folder, arguments.pages[1])
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        work = Path(scratch)
        symspot.build(folder / "drawings" / small[0].name, work / "one.idx")  # compiles the kernels, if need be
        run("search", work / "one.idx", examples_of(folder)[0])
        print("| small is {:,} pages, large {:,} | measured |\n|---|---|".format(*arguments.pages))
        _measure_indexing(small, large, folder / "drawings", work)
        median, commonest = _measure_searching(source, folder, small, large, work)
        if arguments.plot:
            curves = {
                f"all of {commonest.stem}": (commonest, None),
                f"all of {median.stem}": (median, None),
                "an absent symbol": (folder / "queries" / f"{next(iter(ABSENT))}.png", None),
                f"top 20 of {commonest.stem}": (commonest, 20),
            }
            _plot(work / "large.idx", curves, arguments.plot)


if __name__ == "__main__":
    main()
