"""Files by location: a path or an fsspec URL. Whatever goes wrong is an OSError.

Paths do not go through fsspec, which neither flushes to the disk nor creates a file atomically.
"""

import contextlib
import errno
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from indexer.errors import UsageError

#: Seconds. A second change within one tick of a file system's clock leaves a file's times as they were.
FINE_TICK, COARSE_TICK = 0.02, 2.0
#: What object stores and servers say of a file's version, the surest first.
_VERSION_KEYS = ("ETag", "etag", "mtime", "LastModified", "last_modified", "modify", "created")


class State(NamedTuple):
    """What can be told of a file without opening it."""

    size: int
    stamp: str  #: differs after any change; empty where the store does not tell


def is_url(location: str) -> bool:
    """Say whether a location needs fsspec."""
    return "://" in location


def absolute(location: str | os.PathLike[str]) -> str:
    """Return a location that means the same in any process."""
    if not (text := os.fspath(location).removeprefix("file://")):
        raise UsageError("an empty name is no path or URL; write . for this folder")
    return re.sub(r"(?<![:/])/+$", "", text) if is_url(text) else str(Path(text).expanduser().absolute())


def shown(location: str | os.PathLike[str]) -> str:
    """Return a name as valid text, with bytes that are not UTF-8 spelt out, and without a URL's password."""
    return re.sub(r"(?<=://)[^/]*@", "", os.fsencode(location).decode(errors="backslashreplace"))


def cause_of(error: OSError) -> str:
    """Return why a file could not be used, without its name."""
    return (error.strerror or "").lower() or shown(str(error))


@contextlib.contextmanager
def _remote(url: str) -> Iterator[tuple[Any, str]]:
    import fsspec  # only those who give a URL pay for the import

    try:
        try:
            system, path = fsspec.url_to_fs(url)
        except ImportError as error:
            advice = "install symspot's `s3` extra" if url.startswith("s3") else str(error)
            raise UsageError(f"{shown(url)} needs a package that is missing; {advice}") from None
        except ValueError as error:
            raise UsageError(f"{shown(url)} is no URL that fsspec knows ({error})") from None
        # A cached listing hides other clients' files. As an argument, SFTP would hand this on to its SSH client.
        system.dircache.use_listings_cache = not system.async_impl
        system.invalidate_cache()
        yield system, path
    except OSError, UsageError:
        raise
    except Exception as error:  # each store's library has errors of its own
        raise OSError(str(error) or type(error).__name__) from error


def _remote_state(facts: dict[str, Any]) -> State:
    return State(facts["size"] or 0, next((str(facts[key]) for key in _VERSION_KEYS if facts.get(key)), ""))


def local_state(status: os.stat_result) -> State:
    """Return a file's state. The time of its inode shows a change even if the usual time was put back."""
    return State(status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}")


def state_of(location: str) -> State:
    """Return a file's state."""
    if not is_url(location):
        return local_state(os.stat(location))
    with _remote(location) as (system, path):
        return _remote_state(system.info(path))


def exists(location: str) -> bool:
    """Say whether a file is there. Being denied is an error, not a no."""
    try:
        state_of(location)
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


class Folder(NamedTuple):
    """The names in a folder at a URL. A location that is itself a file has the one name ""."""

    files: dict[str, State]
    folders: list[str]
    links: list[str]  #: to folders, or to nothing


def list_folder(url: str) -> Folder:
    """Return what is directly in a folder. fsspec's own walk takes one that cannot be listed for empty."""
    folder = Folder({}, [], [])
    with _remote(url) as (system, path):
        try:
            entries = system.ls(path, detail=True)
        except OSError:
            if not system.isfile(path):  # SFTP lists only folders
                raise
            entries = [system.info(path)]
        for facts in entries:
            itself = facts["name"].strip("/") == path.strip("/")
            name = "" if itself else facts["name"].rstrip("/").rpartition("/")[2]
            if is_link := facts["type"] == "link" or facts.get("islink"):
                with contextlib.suppress(OSError):
                    facts = system.info(facts["name"])
            if facts["type"] == "file" and not facts["name"].endswith("/"):
                folder.files[name] = _remote_state(facts)
            elif name and (is_link or facts["type"] == "directory"):
                (folder.links if is_link else folder.folders).append(name)
    return folder


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


def _files_at_url(url: str) -> dict[str, State]:
    with _remote(url) as (system, path):
        if system.async_impl:  # an object store lists all depths in one request
            return {
                name.removeprefix(path).lstrip("/"): _remote_state(facts)
                for name, facts in system.find(path, detail=True).items()
                if facts["type"] == "file" and not name.endswith("/")
            }
    try:
        files, folders, _ = list_folder(url)
    except FileNotFoundError:
        return {}
    return files | {f"{at}/{name}": state for at in folders for name, state in _files_at_url(f"{url}/{at}").items()}


def files_under(location: str) -> dict[str, State]:
    """Return the files at any depth, by their path within. Being denied is an error, and a missing folder is empty."""
    if is_url(location):
        return _files_at_url(location)
    files = {}
    for folder, _, names in os.walk(location, onerror=_raise_unless_gone):
        for path in (os.path.join(folder, name) for name in names):
            with contextlib.suppress(FileNotFoundError):
                files[path[len(location) + 1 :].replace(os.sep, "/")] = local_state(os.stat(path))
    return files


def is_vacant(location: str) -> bool:
    """Say whether there is nothing at a location, or an empty folder."""
    if not is_url(location):
        return not os.path.lexists(location) or (os.path.isdir(location) and not os.listdir(location))
    with _remote(location) as (system, path), contextlib.suppress(FileNotFoundError):
        return all(name.endswith("/") and name[:-1] == path for name in system.ls(path, detail=False))
    return True


def read(location: str) -> bytes:
    """Return a file's content."""
    if not is_url(location):
        return Path(location).read_bytes()
    with _remote(location) as (system, path):
        return bytes(system.cat_file(path))


def read_steady(location: str) -> tuple[bytes, State]:
    """Return a file's content and the state that goes with it. One that changes meanwhile is an error."""
    if not is_url(location):
        status = os.stat(location)
        tick = FINE_TICK if status.st_mtime_ns % 10**9 else COARSE_TICK
        if 0 <= (age := time.time() - status.st_ctime) < tick:
            time.sleep(tick - age)
    before, content = state_of(location), read(location)
    if state_of(location) != before:
        raise OSError("it changed while it was being read")
    return content, before


def _flush_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # not every system can
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def write(location: str, content: bytes) -> None:
    """Write a file, and its folders, so that it outlasts a power cut."""
    if is_url(location):
        with _remote(location) as (system, path):
            _make_parent(system, path)
            system.pipe_file(path, content)
        return
    new_folders = [folder for folder in Path(location).parents if not folder.exists()]
    Path(location).parent.mkdir(parents=True, exist_ok=True)
    with open(location, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    for entry in (Path(location), *new_folders):
        _flush_folder(entry.parent)


def _make_parent(system: Any, path: str) -> None:
    if not system.async_impl:  # object stores have no folders, and would make a bucket
        system.makedirs(path.rpartition("/")[0], exist_ok=True)


def create(location: str, content: bytes) -> None:
    """Make a file appear whole, or raise FileExistsError. On a disk, the caller keeps other writers out."""
    if is_url(location):
        with _remote(location) as (system, path):
            _make_parent(system, path)
            try:
                system.pipe_file(path, content, mode="create")
            except OSError:  # S3 tells the loser of a race "invalid argument"; a retried request loses to itself
                if not exists(location):
                    raise
                if read(location) != content:
                    raise FileExistsError(errno.EEXIST, "File exists") from None
        return
    if exists(location):
        raise FileExistsError(errno.EEXIST, "File exists")
    draft = f"{location}.{uuid.uuid4().hex}.draft"
    try:
        write(draft, content)
        os.rename(draft, location)
    finally:
        Path(draft).unlink(missing_ok=True)
    _flush_folder(Path(location).parent)


def remove(location: str) -> None:
    """Remove a file or a folder, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        if is_url(location):
            with _remote(location) as (system, path):
                for name in system.find(path):  # `rm` would take the name for a pattern
                    system.rm_file(name)
        elif os.path.isdir(location):
            shutil.rmtree(location)
        else:
            os.unlink(location)
