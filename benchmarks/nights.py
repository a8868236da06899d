"""Update an index night after night, and compare its searches with those of a rebuild.

python -m benchmarks.nights SET [NIGHTS]

SET is made by `benchmarks.archives`. Each night some sheets are deleted at random, and others added.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import drawings_of, examples_of
from benchmarks.speed import cpu_seconds

#: Sheets in the archive, sheets replaced each night, and the examples that are timed.
SHEETS, NIGHTLY, EXAMPLES = 300, 6, 4


def _search(index: Path, examples: list[Path]) -> tuple[float, set[tuple[object, ...]]]:
    with symspot.connect(index) as client:
        hits = {(hit.query, hit.drawing, hit.box, hit.score) for path in examples for hit in client.search(path)}
        return sum(cpu_seconds(partial(client.search, path)) for path in examples), {*hits}


def main(folder: Path, nights: int) -> None:
    """Run the benchmark."""
    rng, waiting = np.random.default_rng(0), [path.absolute() for path in drawings_of(folder)]
    examples, seconds = examples_of(folder)[2::9][:EXAMPLES], []
    with tempfile.TemporaryDirectory() as scratch:
        archive, index, rebuilt = (Path(scratch, name) for name in ("archive", "index", "rebuilt"))
        archive.mkdir()
        for night in range(nights + 1):
            for path in rng.permutation(np.array(sorted(archive.iterdir())))[:NIGHTLY]:
                path.unlink()
            for _ in range(NIGHTLY if night else SHEETS):
                (archive / waiting[0].name).symlink_to(waiting.pop(0))
            symspot.build(archive, index)
            seconds.append((last := _search(index, examples))[0])
        symspot.build(archive, rebuilt)
        fresh, hits = _search(rebuilt, examples)
    print(f"after {nights} nights: {len(hits & last[1]):,} of {len(hits | last[1]):,} hits are those of a rebuild")
    print(f"a search against the rebuild's: {np.median(seconds) / fresh:.2f} times on the median night, ", end="")
    print(f"{max(seconds) / fresh:.2f} on the worst")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 60)
