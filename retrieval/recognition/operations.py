"""Naming on a node. The models come with each request, and are prepared only the first time."""

import hashlib
from dataclasses import dataclass

from indexer.errors import ExampleError, UsageError
from indexer.reading.archive import Skipped
from retrieval.query.supervision import check_wanted
from retrieval.recognition.entries import make_entry
from retrieval.recognition.folder import choose_models, skipped_for
from retrieval.recognition.library import Library, Naming, Relative
from retrieval.recognition.methods import Ranking
from retrieval.snapshot import Snapshot
from retrieval.uploads import Region, Upload, resolve

#: The most models of one request. Preparing them keeps a core busy for about a minute.
MOST_MODELS = 5000


@dataclass(frozen=True)
class Recognized:
    """What an image shows, and the models that were of no use."""

    naming: Naming
    warnings: list[str]


@dataclass(frozen=True)
class Ranked:
    """The relatives of an image, and the models that were of no use."""

    relatives: list[Relative]
    warnings: list[str]


def worded(skipped: list[Skipped]) -> list[str]:
    """Return a warning for each model that was left out."""
    return [f"skipped {row.drawing}: {row.reason}" for row in skipped]


def _prepare(snapshot: Snapshot, models: list[Upload]) -> Library:
    entries, skipped = {}, []
    for model in models:
        check_wanted()
        try:
            entries[model.name] = make_entry(resolve(snapshot, model))
        except ExampleError as error:
            skipped.append(skipped_for(model.name, error))
    return Library(entries, skipped)


def _open(snapshot: Snapshot, models: list[Upload]) -> tuple[Library, list[str]]:
    if len(models) > MOST_MODELS:
        raise UsageError(f"a node takes up to {MOST_MODELS:,} models, not {len(models):,}; use `symspot recognize`")
    if len({model.name for model in models}) < len(models):
        raise UsageError("two models have the same name; give each its path within the library")
    key = tuple((model.name, hashlib.sha256(model.content + repr(model.erase).encode()).digest()) for model in models)
    library = snapshot.remember(("library", key), lambda: _prepare(snapshot, models))
    return library, worded(library.skipped)


def model_files(snapshot: Snapshot, names: list[str]) -> list[str]:
    """Say which of the files of a folder on the user's machine to send as a library. The names are only text."""
    return choose_models(names)


def recognize(snapshot: Snapshot, library: list[Upload], image: Upload | Region) -> Recognized:
    """Name the symbol in an image, or in a region of a page, by the model of a library that fits it."""
    prepared, warnings = _open(snapshot, library)
    return Recognized(prepared.recognize(resolve(snapshot, image)), warnings)


def similar(
    snapshot: Snapshot, library: list[Upload], image: Upload | Region, ranking: Ranking | None = None
) -> Ranked:
    """Rank the models of a library by how like the symbol in an image, or in a region of a page, they are."""
    prepared, warnings = _open(snapshot, library)
    return Ranked(prepared.similar(resolve(snapshot, image), **vars(ranking or Ranking())), warnings)
