"""How often `recognize` is right, and how often it rejects a symbol that is not in the library.

python -m benchmarks.recognition SET [EVERY]      instances cut from a labelled set, or from every EVERYth sheet
python -m benchmarks.recognition LIBRECAD         150 models of a folder such as /usr/share/librecad/library
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.labelled import careless_examples, drawings_of, examples_of, read_truth
from benchmarks.librecad import DAMAGES, distinct_models, posed
from indexer.arrays import Array
from retrieval.query.example_files import Named, content_of, read_picture
from retrieval.recognition.entries import ModelEntry, make_entry
from retrieval.recognition.library import Library, Naming

#: Models in the library, those kept out of it, and the seed that draws them.
MODELS, STRANGERS, SEED = 150, 50, 1


def entries_of(paths: Sequence[Path]) -> dict[str, ModelEntry]:
    """Prepare models under their whole paths, as stems may repeat."""
    return {str(path): make_entry(Named(path.name, content_of(path))) for path in paths}


def cut_outs(folder: Path, every: int = 1) -> Iterator[tuple[str, Array]]:
    """Yield the class of each labelled instance, and its picture in a careless box."""
    examples = careless_examples(
        drawings_of(folder)[::every], read_truth(folder), sys.maxsize, np.random.default_rng(0)
    )
    return ((name, page.grey) for name, page in examples)


def _report(title: str, known: Sequence[tuple[str, Naming]], strange: Sequence[Naming]) -> list[float]:
    shares = [
        100 * float(np.mean(outcomes))
        for outcomes in (
            [naming.model == model and naming.symbol is not None for model, naming in known],
            [naming.model != model and naming.symbol is not None for model, naming in known],
            [naming.model == model for model, naming in known],
            [naming.symbol is None for naming in strange],
        )
    ]
    print(f"| {title} | {len(known)} |", *(f"{share:.1f}% |" for share in shares), flush=True)
    return shares


def on_set(folder: Path, every: int) -> None:
    """Name every instance; and every third again with its own model taken out of the library."""
    entries = entries_of(examples_of(folder))
    library, models = Library(entries), {Path(model).stem: model for model in entries}
    without = {own: Library({model: entries[model] for model in entries if model != own}) for own in entries}
    images = [(models[name], image) for name, image in cut_outs(folder, every)]
    known = [(model, library.recognize(image)) for model, image in images]
    _report(folder.name, known, [without[model].recognize(image) for model, image in images[::3]])


def on_librecad(folder: Path) -> None:
    """Name a posed copy of each model, and of each stranger, under each damage."""
    paths, copies, refused = distinct_models(folder, MODELS + STRANGERS, SEED)
    library, rng = Library(entries_of(paths[:MODELS])), np.random.default_rng(SEED)
    pictures, rows = [read_picture(path).grey for path in paths], []
    for title, damage in DAMAGES.items():
        namings = [library.recognize(damage(posed(picture, rng), rng)) for picture in pictures]
        rows.append(_report(title, list(zip(library.models, namings, strict=False)), namings[MODELS:]))
    print(f"| all | {MODELS * len(rows)} |", *(f"{share:.1f}% |" for share in np.mean(rows, axis=0)))
    print(f"Passed over in drawing the models: {copies} copies of others, {refused} that symspot refuses")


def main(folder: Path, every: int = 1) -> None:
    print("| images | number | right | wrong name | best fit is right | strangers rejected |")
    on_set(folder, every) if (folder / "truth.json").exists() else on_librecad(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
