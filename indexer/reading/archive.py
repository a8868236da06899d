"""List the drawings of an archive."""

import os
from pathlib import Path
from typing import NamedTuple

from indexer.errors import DrawingError
from indexer.reading.drawings import SUFFIXES


class Skipped(NamedTuple):
    """A drawing, or a folder of them, that could not be read."""

    drawing: str
    reason: str


class Listing(NamedTuple):
    """What an archive holds."""

    drawings: list[tuple[str, Path]]  #: name within the archive and path, in order of name
    skipped: list[Skipped]  #: folders that could not be listed
    other_files: int


def printable(name: str) -> str:
    """Return a file name as valid text: bytes that are not UTF-8 are spelt out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def list_archive(archive: Path, leave_out: Path | None = None) -> Listing:
    """Walk a folder, or take a single file. Links are followed, and each folder is visited once."""
    if archive.is_file():
        return Listing([(printable(archive.name), archive.absolute())], [], 0)
    if not archive.is_dir():
        raise DrawingError(f"{archive}: no such file or folder")
    drawings, skipped, others = [], [], 0
    visited = {leave_out.resolve()} if leave_out else set()

    def name_of(path: Path) -> str:
        return printable(path.relative_to(archive).as_posix())

    def report(error: OSError) -> None:
        skipped.append(Skipped(name_of(Path(error.filename)), (error.strerror or "").lower()))

    for folder, folders, files in os.walk(archive, onerror=report, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort(key=lambda name: (Path(folder, name).is_symlink(), name))
        for path in (Path(folder, name) for name in files):
            # "._" files are the resource forks that macOS leaves on other file systems.
            if path.suffix.lower() in SUFFIXES and not path.name.startswith("._") and not path.is_fifo():
                drawings.append((name_of(path), path.absolute()))
            else:
                others += 1
    if not drawings:
        cause = f"it cannot be read ({skipped[0].reason})" if skipped else "it holds no PNG, JPEG, TIFF or PDF files"
        raise DrawingError(f"{archive}: {cause}")
    return Listing(sorted(drawings), skipped, others)
