"""The CPU time of extracting a sheet in each format, and one with ten times the content; or a huge sheet's memory.

python -m benchmarks.reading
python -m benchmarks.reading --huge FILE
"""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from benchmarks.saved_forms import FORMS, saved
from benchmarks.sketches import WRITERS, Sketch, as_pdf, dxf_bytes, dxf_with, grid_of_symbols
from indexer.extraction import extract_drawing
from indexer.reading.drawings import open_drawing

#: Columns and rows of symbols: about an A4 sheet at 300 dpi, and ten times that.
USUAL, TENFOLD = (12, 9), (36, 30)


def _image(save: Callable[..., bytes]) -> Callable[[Sketch], bytes]:
    return lambda sketch: save(open_drawing(as_pdf(sketch)).page(0).grey)


FORMATS: dict[str, Callable[[Sketch], bytes]] = {
    "PNG": _image(saved),
    "JPEG": _image(lambda grey: saved(grey, "JPEG", quality=90)),
    "TIFF, Group 4": _image(FORMS["1-bit Group 4"]),
    "PDF, scanned": _image(FORMS["scan in a PDF"]),
    "PDF": WRITERS["pdf"],
    "SVG": WRITERS["svg"],
    "DXF": WRITERS["dxf"],
    "DXF, binary": lambda sketch: dxf_bytes(dxf_with(sketch), binary=True),
}


def seconds(content: bytes) -> float:
    start = time.process_time()
    extract_drawing("", content)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", type=Path, metavar="FILE")
    cv2.setNumThreads(1)
    if huge := parser.parse_args().huge:
        pixels = max(page.sheet.width * page.sheet.height for page in extract_drawing(huge.name, huge))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(f"{pixels / 1e6:.0f} megapixels, peak {peak / 1e9:.2f} GB")
        return
    print("| format | usual, s | ten times, s | ratio |\n|---|---|---|---|")
    for name, write in FORMATS.items():
        seconds(write(grid_of_symbols(1, 1)))  # imports and kernels
        usual, tenfold = (seconds(write(grid_of_symbols(*size))) for size in (USUAL, TENFOLD))
        print(f"| {name} | {usual:.2f} | {tenfold:.2f} | {tenfold / usual:.1f} |")


if __name__ == "__main__":
    main()
