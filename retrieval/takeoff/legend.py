"""A legend: named examples, and the regions that are not to be counted. From a folder, or from a box on a sheet."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from pydantic_core import to_json

from indexer.errors import ExampleError, SymspotError, UsageError
from indexer.locations import cause_of, is_vacant, shown
from indexer.reading.drawings import SUFFIXES
from indexer.reading.exclusions import is_excluded
from indexer.reading.page import Box, Frame, Page, Words
from indexer.store.shard import words_of
from retrieval.query.example import load_example
from retrieval.query.example_files import ExampleSource, Named, content_of, read_picture
from retrieval.results.json_files import checked, parse_json
from retrieval.results.originals import ORIGINALS, digest_of
from retrieval.results.pages import Pages
from retrieval.results.rendering import encode_png
from retrieval.results.saving import save_file
from retrieval.snapshot import Snapshot
from retrieval.symbol import SYMBOL_SUFFIX
from retrieval.takeoff.recurrence import describe_legend
from retrieval.takeoff.splitting import split_picture
from retrieval.uploads import Region, Upload, portable, resolve

#: In a legend's folder: the regions that every count with it leaves out.
LEAVE_OUT_FILE = "leave-out.json"
#: Characters of a caption that name a symbol.
LONGEST_NAME = 60
#: A box of fewer symbols may well recur in the drawing itself, and is left out only where it was boxed.
FEWEST_SYMBOLS = 3


@dataclass(frozen=True)
class Area:
    """A box, in each file's own units, on one page, on every page of a drawing, or on every page of the index."""

    box: Box
    drawing: str | None = None
    page: int | None = None
    #: Of a legend that is drawn there, as PNG. It is then left out wherever else it is drawn.
    picture: bytes | None = field(default=None, repr=False)
    share: float | None = field(default=None, repr=False)  #: a legend's longer side over its page's


@dataclass
class Entry:
    """One example of a legend. Entries of one name are one symbol."""

    name: str
    example: Upload | Region
    box: Box | None = None  #: where it was found, if a legend was split
    drawing: str | None = None
    page: int | None = None


@dataclass
class Legend:
    """What to count. Change it freely."""

    entries: list[Entry]
    leave_out: list[Area] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a picture for each entry of a split legend into a new or empty folder, which `count` then takes."""
        folder = Path(folder)
        files = {} if not self.leave_out else {LEAVE_OUT_FILE: to_json(self.leave_out, bytes_mode="base64")}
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


def is_hidden(path: PurePath) -> bool:
    """Say whether a path within a legend's folder is a hidden one, a thumbnail or in a recycle bin."""
    return any(part.startswith(".") for part in path.parts) or is_excluded(path.as_posix())


def legend_of_files(paths: Sequence[PurePath], read: Callable[[Any], bytes]) -> Legend:
    """Return the legend in some files, each of which names its symbol by its stem."""
    taught = {path.stem for path in paths if path.suffix.lower() == SYMBOL_SUFFIX}
    legend = Legend([])
    for path in paths:
        name = shown(path)
        if path.name == LEAVE_OUT_FILE:
            refusal = f"{name} is not a list of regions"
            legend.leave_out += checked(parse_json(read(path), refusal), list[Area], refusal)
        elif path.suffix.lower() not in (*SUFFIXES, SYMBOL_SUFFIX):
            legend.warnings.append(f"{name} is no picture or saved symbol, and is not counted")
        elif path.stem in taught and path.suffix.lower() != SYMBOL_SUFFIX:
            legend.warnings.append(f"{name} is passed over for the saved symbol of its name")
        else:
            legend.entries.append(Entry(shown(path.stem), Upload(name, read(path))))
    return legend


def _read_folder(folder: Path) -> Legend:
    files = sorted(path for path in folder.rglob("*") if not (path.is_dir() or is_hidden(path.relative_to(folder))))
    if not (legend := legend_of_files(files, content_of)).entries:
        raise ExampleError(f"{folder} holds no picture or saved symbol; put in one file for each symbol")
    return legend


def read_legend(source: LegendSource) -> Legend:
    """Read a legend on the user's machine: a folder, one example, several, or examples by name."""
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


def areas_of(leave_out: Iterable[Area | Region | Box]) -> list[Area]:
    """Return what a user leaves out as areas."""
    areas = []
    for area in leave_out:
        given = Area(area.box, area.drawing, area.page) if isinstance(area, Region) else area
        given = given if isinstance(given, Area) else Area(given)
        if np.shape(given.box) != (4,):
            raise UsageError(f"what is left out is a list of regions, or of boxes x0, y0, x1, y1; not of {given.box!r}")
        x0, y0, x1, y1 = map(float, given.box)
        areas.append(replace(given, box=(x0, y0, x1, y1)))
    return areas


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


def split_legend(pages: Snapshot, sheet: Upload | Region, page: int | None = None, box: Box | None = None) -> Legend:
    """Split a drawn legend into its examples, named from their captions where the words are known.

    `page` and `box` cut it out of an uploaded drawing. The legend is left out wherever the index has it.
    """
    if isinstance(sheet, Upload):
        source = resolve(pages, sheet)._replace(annotations=pages.manifest.annotations)
        picture, page, digest = read_picture(source, page, box), page or 1, digest_of(sheet.content)
        box = box or (*picture.frame.to_units(np.array([0, 0, *picture.grey.shape[::-1]])).tolist(),)
        drawings = [name for name, indexed in ORIGINALS[pages].digests.items() if indexed == digest]
    elif page is None and box is None:
        picture, drawings, page, box = _picture_with_words(pages, sheet), [sheet.drawing], sheet.page, sheet.box
    else:
        raise UsageError("a page or a box cuts a legend out of a file; a region needs neither")
    legend, used = Legend([]), Counter[str]()
    for number, piece in enumerate(split_picture(picture.grey, picture.words), 1):
        name = _file_name(piece.caption) or f"symbol {number:02}"
        used[name] += 1
        name += f" ({used[name]})" if used[name] > 1 else ""
        left, top, right, bottom = piece.box.tolist()
        example = Upload(f"{name}.png", encode_png(picture.grey[top:bottom, left:right]))
        try:
            load_example(Named(example.name, example.content))
            found = (*picture.frame.to_units(piece.box).round(3).tolist(),)
            legend.entries.append(Entry(name, example, found, *((drawings[0], page) if drawings else ())))
        except ExampleError as error:
            legend.warnings.append(f"left out of the legend: {error}")
    if not legend.entries:
        raise ExampleError("no symbol was found in the legend; box the rows of symbols, with their captions")
    for drawing in drawings[:1]:
        drawn = describe_legend(pages, drawing, page, box) if len(legend.entries) >= FEWEST_SYMBOLS else (None, None)
        legend.leave_out.append(Area(box, drawing, page, *drawn))
    if not picture.words.texts:
        legend.warnings.append(
            "the legend's words are not known, so its symbols are numbered; an index made with OCR has them"
        )
    return legend
