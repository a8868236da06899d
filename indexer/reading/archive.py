"""List the drawings of an archive, opening none."""

import os
import stat
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from indexer.errors import DrawingError
from indexer.locations import Folder, State, absolute, cause_of, is_url, list_folder, local_state, shown
from indexer.reading.drawings import SUFFIXES
from indexer.reading.exclusions import is_excluded

#: Folders at a URL that are listed at once.
LISTING_THREADS = 8


class Skipped(NamedTuple):
    """A drawing, or a folder of them, that could not be read, or not all of it."""

    drawing: str
    reason: str


class File(NamedTuple):
    """A drawing in an archive."""

    drawing: str  #: its path within the archive
    location: str
    state: State


@dataclass
class Listing:
    """What an archive holds."""

    files: list[File] = field(default_factory=list)  #: in order of name
    skipped: list[Skipped] = field(default_factory=list)  #: what could not be looked at
    other_files: int = 0
    excluded: list[str] = field(default_factory=list)  #: files and folders that were not looked at
    mounts: list[str] = field(default_factory=list)  #: folders that are links or on another disk than their parent
    voids: list[str] = field(default_factory=list)  #: empty folders, and links to nothing

    @property
    def drawings(self) -> list[tuple[str, Path]]:
        """The name and the path of each drawing of a folder on this machine."""
        return [(file.drawing, Path(file.location)) for file in self.files]


def _is_drawing(name: str, suffixes: Collection[str]) -> bool:
    path = PurePosixPath(name)  # "._" files are the resource forks that macOS leaves on other file systems
    return path.suffix.lower() in suffixes and not path.name.startswith("._")


def _add_entry(
    listing: Listing, name: str, entry: os.DirEntry[str], suffixes: Collection[str]
) -> os.stat_result | None:
    """List a file. For a folder, return its status."""
    try:
        status = entry.stat()
    except OSError as error:
        listing.voids.append(name)
        if _is_drawing(name, suffixes) or not entry.is_symlink():
            listing.skipped.append(Skipped(name, cause_of(error)))
        return None
    if stat.S_ISDIR(status.st_mode):
        return status
    if stat.S_ISREG(status.st_mode) and _is_drawing(name, suffixes):
        listing.files.append(File(name, entry.path, local_state(status)))
    else:
        listing.other_files += 1
    return None


def _walk(archive: str, leave_out: str | None, suffixes: Collection[str], exclude: Sequence[str]) -> Listing:
    """Links are followed, but last, so that a folder is visited once and under its own name if it has one."""
    listing, visited = Listing(), {os.path.realpath(leave_out)} if leave_out else set()
    folders: list[tuple[str, str]] = [("", archive)]
    links: list[tuple[str, str]] = []
    while folders or links:
        within, folder = folders.pop() if folders else links.pop(0)
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        try:
            disk, entries = os.stat(folder).st_dev, sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if not within:
                raise
            listing.skipped.append(Skipped(within, cause_of(error)))
            continue
        listing.voids += [within] * (not entries)
        for entry in entries:
            name = f"{within}/" * bool(within) + shown(entry.name)
            if is_excluded(name, exclude):
                listing.excluded.append(name)
            elif status := _add_entry(listing, name, entry, suffixes):
                (links if entry.is_symlink() else folders).append((name, entry.path))
                listing.mounts += [name] * (entry.is_symlink() or status.st_dev != disk)
    return listing


def _walk_url(archive: str, leave_out: str | None, suffixes: Collection[str], exclude: Sequence[str]) -> Listing:
    listing, top = Listing(), list_folder(archive)
    if "" in top.files:
        return Listing([File(archive.rpartition("/")[2], archive, top.files[""])])

    def wanted(within: str, names: Collection[str]) -> list[str]:
        paths = {within + name for name in names if f"{archive}/{within}{name}" != leave_out}
        excluded = {path for path in paths if is_excluded(path, exclude)}
        listing.excluded += excluded
        return sorted(paths - excluded)

    def look_into(path: str) -> tuple[str, Folder]:
        try:
            return f"{path}/", list_folder(f"{archive}/{path}")
        except OSError as error:
            listing.skipped.append(Skipped(path, cause_of(error)))
            return "", Folder({}, [], [])

    level = [("", top)]
    with ThreadPoolExecutor(LISTING_THREADS) as threads:
        while level:
            for within, (files, _, links) in level:
                paths = wanted(within, files)
                drawings = [path for path in paths if _is_drawing(path, suffixes)]
                listing.files += [File(path, f"{archive}/{path}", files[path[len(within) :]]) for path in drawings]
                listing.other_files += len(paths) - len(drawings)
                listing.skipped += [
                    Skipped(path, "at a URL, only links to files are followed") for path in wanted(within, links)
                ]
            level = [*threads.map(look_into, [path for at, folder in level for path in wanted(at, folder.folders)])]
    return listing


def list_archive(
    archive: str | Path, leave_out: str | None = None, suffixes: Collection[str] = SUFFIXES, exclude: Sequence[str] = ()
) -> Listing:
    """List a folder, or take a single file. An archive without a drawing is an error."""
    root = absolute(archive)
    try:
        if is_url(root):
            listing = _walk_url(root, leave_out, suffixes, exclude)
        elif os.path.isfile(root):
            listing = Listing([File(shown(Path(root).name), root, local_state(os.stat(root)))])
        else:
            listing = _walk(root, leave_out, suffixes, exclude)
    except FileNotFoundError:
        raise DrawingError(f"{shown(archive)}: no such file or folder") from None
    except OSError as error:
        raise DrawingError(f"{shown(archive)}: it cannot be read ({cause_of(error)})") from None
    if not listing.files:
        first = listing.skipped[0] if listing.skipped else None
        cause = "it holds no drawings" + (" but what is excluded" * bool(listing.excluded)) + "; is it mounted?"
        cause = f"{first.drawing} cannot be read ({first.reason})" if first else cause
        raise DrawingError(f"{shown(archive)}: {cause}")
    listing.files.sort()
    listing.excluded.sort()
    return listing
