"""How well each method of `similar` retrieves a model's family: python -m benchmarks.relatives LIBRECAD SCHEMATICS

Each figure is Santosh's retrieval efficiency, averaged over the first 1 to 10 results and over the queries.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, get_args

import numpy as np

from indexer.strokes.vectorize import vectorize
from retrieval.query.example_files import Named, page_of_pixels
from retrieval.recognition.entries import ModelEntry, make_entry
from retrieval.recognition.folder import read_folder
from retrieval.recognition.library import Library
from retrieval.recognition.methods import Descriptor, Method, Validity
from retrieval.recognition.primitives import find_primitives
from symspot.demo.canvas import example_of
from symspot.demo.symbols import MARKS, OUTLINES, can_carry, make_symbol

#: Results that count, and the most queries of a library.
FIRST, QUERIES = 10, 180
#: Schematic classes whose family is not the first word of their name. Model-labelled.
FAMILIES = {"led": "diode", "potentiometer": "resistor", "push": "switch"} | dict.fromkeys(
    ("npn", "pnp", "nmos", "pmos"), "transistor"
)

Family = Callable[[PurePosixPath], str]


def by_folder(model: PurePosixPath) -> str:
    """LibreCAD has most folders twice, the second drawn to ISO."""
    return model.parent.name.removesuffix("-iso")


def by_name(model: PurePosixPath) -> str:
    """The folder, and the first letters of the name: "fu" for fuses, "fv" for arresters, "Logic" for gates."""
    return f"{model.parent}/{re.findall('[A-Za-z]+|$', model.stem)[0]}"


def by_first_word(model: PurePosixPath) -> str:
    return FAMILIES.get(word := model.stem.split("_")[0], word)


def efficiencies(
    library: Library, queries: dict[str, ModelEntry], families: list[Family], **ranking: Any
) -> list[float]:
    """Return the mean efficiency by each way to group the models. A query does not count as its own relative."""
    found = {
        query: [row.model for row in library.similar(entry.picture, top=FIRST + 1, **ranking) if row.model != query]
        for query, entry in queries.items()
    }
    means = []
    for family in families:
        labels, shares = {model: family(PurePosixPath(model)) for model in library.models}, []
        for query, models in found.items():
            if relatives := [*labels.values()].count(labels[query]) - 1:
                right = np.cumsum([labels[model] == labels[query] for model in models[:FIRST]])
                shares.append(np.mean(right / np.minimum(relatives, np.arange(1, FIRST + 1))))
        means.append(float(np.mean(shares)))
    return means


def _trial(entries: dict[str, ModelEntry], *families: Family) -> tuple[Library, dict[str, ModelEntry], list[Family]]:
    return Library(entries), dict([*entries.items()][:: -(-len(entries) // QUERIES)]), [*families]


def main(librecad: Path, schematics: Path) -> None:
    drawn = {
        f"{outline}_{mark}": make_entry(Named(mark, page_of_pixels(example_of(make_symbol(outline, mark), 100))))
        for outline in OUTLINES
        for mark in MARKS
        if can_carry(outline, mark)
    }
    electrical, classes = (
        read_folder(folder, lambda *_: None)[0] for folder in (librecad / "elektro", schematics / "queries")
    )
    sets = [
        _trial(electrical, by_folder, by_name),
        _trial(classes, by_first_word),
        _trial(drawn, by_first_word),
    ]
    print("Models and queries:", *(f"{len(library)}, {len(queries)};" for library, queries, _ in sets))
    print("| method | LibreCAD's folders | its names | schematic classes | drawn variants |")
    for method in get_args(Method):
        figures = [
            figure
            for library, queries, families in sets
            for figure in efficiencies(library, queries, families, method=method)
        ]
        print(f"| {method} |", *(f"{figure:.2f} |" for figure in figures), flush=True)
    thick = {name: entry for name, entry in electrical.items() if find_primitives(vectorize(entry.ink)).thick}
    library = sets[0][0]
    [without] = efficiencies(library, thick, [by_folder], method="relations")
    print(f"LibreCAD's folders, for the {len(thick)} models with thick parts. Without clusters: {without:.2f}")
    print("| descriptor |", *(f"{index} |" for index in get_args(Validity)))
    for descriptor in get_args(Descriptor):
        figures = [
            efficiencies(library, thick, [by_folder], method="clusters", descriptor=descriptor, validity=index)[0]
            for index in get_args(Validity)
        ]
        print(f"| {descriptor} |", *(f"{figure:.2f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
