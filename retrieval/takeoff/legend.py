"""A legend: named examples, and the regions that are not to be counted. From a folder, or from a box on a sheet."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath

import numpy as np

from indexer.errors import ExampleError, SymspotError, UsageError
from indexer.locations import cause_of, is_vacant, shown
from indexer.reading.drawings import SUFFIXES
from indexer.reading.page import Box, Frame, Page, Words
from indexer.store.shard import words_of
from retrieval.query.example import load_example
from retrieval.query.example_files import ExampleSource, Named, read_picture
from retrieval.results.pages import Pages
from retrieval.results.rendering import encode_png
from retrieval.results.saving import save_file
from retrieval.symbol import SYMBOL_SUFFIX
from retrieval.takeoff.splitting import split_picture
from retrieval.uploads import Region, Upload, portable, resolve

#: In a legend's folder: the regions that every count with it leaves out.
LEAVE_OUT_FILE = "leave-out.json"
#: Examples. The largest legends of a trade have three or four hundred.
MOST_ENTRIES = 2000
#: Characters of a caption that name a symbol.
LONGEST_NAME = 60


@dataclass(frozen=True)
class Area:
    """A box, in each file's own units, on one page, on every page of a drawing, or on every page of the index."""

    box: Box
    drawing: str | None = None
    page: int | None = None


@dataclass
class Entry:
    """One example of a legend. Entries of one name are one symbol."""

    name: str
    example: Upload | Region
    box: Box | None = None  #: where it was found, if a legend was split


@dataclass
class Legend:
    """What to count. Change it freely."""

    entries: list[Entry]
    leave_out: list[Area] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a picture for each entry of a split legend into a new or empty folder, which `count` then takes."""
        folder = Path(folder)
        files = {} if not self.leave_out else {LEAVE_OUT_FILE: json.dumps([*map(asdict, self.leave_out)]).encode()}
        used: Counter[str] = Counter()
        for entry in self.entries:
            if not isinstance(entry.example, Upload) or len(entry.example.erase):
                raise UsageError(f"{entry.name} is a region or was erased, and has no file to save")
            name = _file_name(entry.name) or "symbol"
            used[name.lower()] += 1
            further = f"{used[name.lower()]}/" if used[name.lower()] > 1 else ""  # the stem alone names a symbol
            files[further + name + (PurePath(entry.example.name).suffix or ".png")] = entry.example.content
        try:
            if not is_vacant(str(folder)):
                raise UsageError(f"{folder} is not empty; give a new folder, so that no correction is overwritten")
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                save_file(folder / name, content)
        except OSError as error:
            raise SymspotError(f"{folder} cannot be written: {cause_of(error)}") from None


Shown = ExampleSource | Upload | Region
LegendSource = Legend | str | os.PathLike[str] | Mapping[str, Shown] | Iterable[Shown]


def _file_name(caption: str) -> str:
    """Return a caption as a stem that every file system takes."""
    return " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", caption).split())[:LONGEST_NAME].strip(" .")


def _read_areas(path: Path) -> list[Area]:
    from pydantic import TypeAdapter

    try:
        return TypeAdapter(list[Area]).validate_python(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        raise UsageError(f'{path} is not a list of regions: [{{"box", "drawing", "page"}}, ...]') from None


def _read_folder(folder: Path) -> Legend:
    files = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    taught = {path.stem for path in files if path.suffix.lower() == SYMBOL_SUFFIX}
    legend = Legend([])
    for path in files:
        if path == folder / LEAVE_OUT_FILE:
            legend.leave_out += _read_areas(path)
        elif path.suffix.lower() not in (*SUFFIXES, SYMBOL_SUFFIX):
            legend.warnings.append(f"{shown(str(path))} is no picture or saved symbol, and is not counted")
        elif path.stem in taught and path.suffix.lower() != SYMBOL_SUFFIX:
            legend.warnings.append(f"{shown(str(path))} is passed over for the saved symbol of its name")
        else:
            legend.entries.append(Entry(shown(path.stem), portable(path)))
    if not legend.entries:
        raise ExampleError(f"{folder} holds no picture or saved symbol; put in one file for each symbol")
    return legend


def _read_examples(source: LegendSource) -> Legend:
    if isinstance(source, Legend):
        return source
    if isinstance(source, Mapping):
        return Legend([Entry(name, portable(example)) for name, example in source.items()])
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return _read_folder(Path(source))
    entries = []
    alone = (str, os.PathLike, bytes, np.ndarray, Named, Upload, Region)
    for number, example in enumerate([source] if isinstance(source, alone) else source, 1):
        given, name = portable(example), f"symbol {number}"
        if isinstance(given, Upload) and not isinstance(example, bytes | np.ndarray):
            block = re.search(r"\.dxf#(.+)", given.name, re.IGNORECASE)
            name = block[1] if block else PurePath(given.name).stem
        entries.append(Entry(name, given))
    return Legend(entries)


def read_legend(source: LegendSource, leave_out: Iterable[Area | Region | Box] = ()) -> Legend:
    """Read a legend on the user's machine: a folder, one example, several, or examples by name."""
    legend, areas = _read_examples(source), []
    for area in leave_out:
        box, *place = (area.box, area.drawing, area.page) if isinstance(area, Area | Region) else (area, None, None)
        if np.shape(box) != (4,):
            raise UsageError(f"what is left out is a list of regions, or of boxes x0, y0, x1, y1; not of {box!r}")
        areas.append(Area((*map(float, box),), *place))  # type: ignore[arg-type]
    return replace(legend, leave_out=[*legend.leave_out, *areas])


def _picture_with_words(pages: Pages, region: Region) -> Page:
    picture, (shard, number) = (
        pages.cut(region.drawing, region.page, region.box),
        pages.locate(region.drawing, region.page),
    )
    window = pages.to_pixels(region.drawing, region.page, region.box)[0].round().clip(0)
    words = words_of(shard, number)
    inside = ((words.boxes[:, :2] < window[2:]) & (words.boxes[:, 2:] > window[:2])).all(axis=1)
    texts = [text for text, kept in zip(words.texts, inside, strict=True) if kept]
    frame = Frame(*shard.sources[number][2:]).moved_to((*window.astype(int).tolist(),))
    return Page(picture.grey, *frame, Words(words.boxes[inside] - [*window[:2]] * 2, texts))


def split_legend(pages: Pages, sheet: Upload | Region, page: int | None = None, box: Box | None = None) -> Legend:
    """Split a drawn legend into its examples, named from their captions where the words are known.

    `page` and `box` cut it out of an uploaded drawing. Where that drawing is in the index, the box is left out.
    """
    if isinstance(sheet, Upload):
        parts = PurePath(sheet.name).parts
        names = [PurePosixPath(*parts[first:]).as_posix() for first in range(len(parts))]
        indexed = [name for name in names if (name, page or 1) in pages.places][:1]
        picture = read_picture(resolve(pages, sheet), page, box)
        whole = picture.frame.to_units(np.array([0, 0, *picture.grey.shape[::-1]]))
        areas = [Area(box or (*whole.tolist(),), name, page or 1) for name in indexed]
    elif page is None and box is None:
        picture, areas = _picture_with_words(pages, sheet), [Area(sheet.box, sheet.drawing, sheet.page)]
    else:
        raise UsageError("a page or a box cuts a legend out of a file; a region needs neither")
    legend, used = Legend([], areas), Counter[str]()
    for number, piece in enumerate(split_picture(picture.grey, picture.words), 1):
        name = _file_name(piece.caption) or f"symbol {number:02}"
        used[name] += 1
        name += f" ({used[name]})" if used[name] > 1 else ""
        left, top, right, bottom = piece.box.tolist()
        example = Upload(f"{name}.png", encode_png(picture.grey[top:bottom, left:right]))
        try:
            load_example(Named(example.name, example.content))
            legend.entries.append(Entry(name, example, (*picture.frame.to_units(piece.box).round(3).tolist(),)))
        except ExampleError as error:
            legend.warnings.append(f"left out of the legend: {error}")
    if not legend.entries:
        raise ExampleError("no symbol was found in the legend; box the rows of symbols, with their captions")
    if not picture.words.texts:
        legend.warnings.append(
            "the legend's words are not known, so its symbols are numbered; `index --ocr` reads them"
        )
    return legend
