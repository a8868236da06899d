"""Time `recognize` and `similar` with a small and a large library: python -m benchmarks.naming_speed LIBRECAD"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import symspot
from benchmarks.librecad import DAMAGES, posed
from benchmarks.recognition import MODELS, SEED
from indexer.arrays import Array
from retrieval.query.example_files import read_picture

#: Images of each kind.
IMAGES = 20


def _milliseconds(ask: Callable[[Array], object], images: Sequence[Array]) -> str:
    """Return the mean time of the second pass; the first prepares the models that are fitted."""
    for _ in range(2):
        start = time.perf_counter()
        for image in images:
            ask(image)
    return f"{(time.perf_counter() - start) * 1000 / len(images):.0f} ms"


def main(librecad: Path) -> None:
    paths, rng = sorted((librecad / "elektro").rglob("*.dxf")), np.random.default_rng(SEED)
    paths = [paths[k] for k in rng.permutation(len(paths))]
    symspot.open_library(paths.pop()).recognize(np.eye(99))  # imports, and loads the kernels
    print("| models | first opening | later openings | recognize: scan | heavily dotted | clutter | similar |")
    for models in (paths[:15], paths[15 : 15 + MODELS], paths[-500:]):
        with tempfile.TemporaryDirectory() as folder:
            for number, path in enumerate(models):
                Path(folder, f"{number}.dxf").write_bytes(path.read_bytes())
            figures = []
            for _ in range(2):
                start = time.perf_counter()
                library = symspot.open_library(folder)
                figures.append(f"{time.perf_counter() - start:.2f} s")
            pictures = [read_picture(Path(folder, model)).grey for model in rng.choice(library.models, IMAGES)]
        for damage in ("grey scan", "dotted, heavily", "two lines and a label"):
            figures.append(
                _milliseconds(library.recognize, [DAMAGES[damage](posed(grey, rng), rng) for grey in pictures])
            )
        figures.append(_milliseconds(library.similar, pictures))
        print(f"| {len(library)} |", *(f"{figure} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
