"""Whether the same drawing gives the same hits however it was saved.

    python -m benchmarks.formats DATA/schematics [--without CLASS...]

Agreement is twice the hits in common over the hits of both, against the PNG example on the PNG sheet.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.labelled import LEAST_OVERLAP, Truth, examples_of, overlaps, read_truth
from benchmarks.saved_forms import FORMS
from indexer.arrays import Array
from indexer.extraction import extract_drawing
from indexer.reading.drawings import open_drawing
from indexer.reading.page import Frame
from indexer.store.shard import Shard, make_shard
from retrieval.options import Options
from retrieval.query.example import Example, load_example
from retrieval.search import answer
from retrieval.symbol import Symbol

FOLDERS = {"png": "drawings", "pdf": "pdf", "svg": "svg", "dxf": "dxf"}
#: The PNGs' resolution, and the pixels of margin round an example that is cut from a sheet.
DPI, MARGIN = 300, 3

Found = dict[tuple[str, str], Array]


def png_frame(form: str) -> Frame:
    """Return how a PNG's pixels relate to the units of its twin. KiCad's DXFs are in inches from the top left."""
    zoom = {"png": 1, "pdf": DPI / 72, "svg": DPI / 96, "dxf": DPI}[form]
    return Frame("", zoom, zoom, y_up=form == "dxf")


def search(examples: dict[str, Example], sheets: Iterable[tuple[str, Shard, Frame]]) -> Found:
    """Return the boxes of the hits in the PNGs' pixels, by class and sheet."""
    found = {}
    for stem, shard, frame in sheets:
        for name, example in examples.items():
            hits = answer(Symbol.of(example), [shard], Options())
            found[name, stem] = frame.to_pixels(np.array([hit.box for hit in hits]).reshape(-1, 4))
    return found


def agreement(found: Found, plain: Found) -> float:
    same = {key: overlaps(found[key], plain[key])[0] >= LEAST_OVERLAP for key in found}
    common = sum(min(pairs.any(axis=0).sum(), pairs.any(axis=1).sum()) for pairs in same.values())
    return float(2 * common / sum(sum(pairs.shape) for pairs in same.values()))


def cleanest_instances(truth: Truth, paths: dict[str, Path]) -> dict[str, tuple[str, Array]]:
    """Return by class the sheet and the box that a user would cut: the instance with the least ink round it."""
    instances = []
    for stem, path in paths.items():
        page = open_drawing(path).page(0)
        for name, box, alike in truth[stem]:
            wider = box + np.array([-1, -1, 1, 1]) * MARGIN
            if not alike:
                instances.append((int((page.cut(tuple(wider)).grey < 128).sum()), name, stem, wider))
    return {name: (stem, box) for _, name, stem, box in sorted(instances, key=lambda instance: -instance[0])}


def compare_formats(folder: Path, stems: list[str], without: list[str]) -> None:
    truth = read_truth(folder)
    paths = {(form, stem): folder / place / f"{stem}.{form}" for form, place in FOLDERS.items() for stem in stems}
    shards = {key: make_shard(extract_drawing(path.name, path)) for key, path in paths.items()}
    cleanest = cleanest_instances(truth, {stem: paths["png", stem] for stem in stems})
    cleanest = {name: place for name, place in cleanest.items() if name not in without}
    examples = {"given": {path.stem: load_example(path) for path in examples_of(folder) if path.stem in cleanest}}
    for form in FOLDERS:
        examples[form] = {
            name: load_example(paths[form, stem], box=tuple(png_frame(form).to_units(box)))
            for name, (stem, box) in cleanest.items()
        }
    found = {
        (kind, form): search(some, [(stem, shards[form, stem], png_frame(form)) for stem in stems])
        for kind, some in examples.items()
        for form in FOLDERS
    }
    print(f"{len(cleanest)} classes, {sum(map(len, found['png', 'png'].values()))} hits; examples down, sheets across")
    print("     ", *(f"{form:>6}" for form in FOLDERS))
    for kind in examples:
        plain = found["given" if kind == "given" else "png", "png"]
        print(f"{kind:5}", *(f"{agreement(found[kind, form], plain):6.1%}" for form in FOLDERS))


def compare_forms(folder: Path, stem: str) -> None:
    names = {name for name, _, alike in read_truth(folder)[stem] if not alike}
    examples = {path.stem: load_example(path) for path in examples_of(folder) if path.stem in names}
    path = folder / "drawings" / f"{stem}.png"

    def hits_in(content: bytes, zoom_y: float = 1) -> Found:
        return search(examples, [(stem, make_shard(extract_drawing(stem, content)), Frame("", 1, zoom_y))])

    plain, grey = hits_in(path.read_bytes()), open_drawing(path).page(0).grey
    print(f"{stem}: {sum(map(len, plain.values()))} hits")
    for form, save in FORMS.items():
        print(f"{form:22}{agreement(hits_in(save(grey), 2 if form == 'fax' else 1), plain):6.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="CLASS")
    arguments = parser.parse_args()
    folder = arguments.folder
    stems, truth = sorted(path.stem for path in (folder / "dxf").iterdir()), read_truth(folder)
    compare_formats(folder, stems, arguments.without)
    compare_forms(folder, max(stems, key=lambda stem: sum(not alike for _, _, alike in truth[stem])))


if __name__ == "__main__":
    main()
