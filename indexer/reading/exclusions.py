"""The paths of an archive that hold no drawings of its own: what systems keep there, and what the user names."""

import fnmatch
import functools
import re
from collections.abc import Sequence

#: The names under which file servers, desktops and sync programs keep old, deleted and reduced copies.
HOUSEKEEPING = (
    *(".snapshot", ".snapshots", "~snapshot", "#snapshot", ".snap", ".zfs", ".ckpt*", "@GMT-*", "@Recently-Snapshot"),
    *("#recycle", "@Recycle", ".recycle", "$RECYCLE.BIN", "RECYCLER", ".Trash", ".Trashes", ".Trash-*"),
    *("Network Trash Folder", "lost+found", "System Volume Information", "DfsrPrivate", ".TemporaryItems"),
    *("@eaDir", ".@__thumb", ".thumbnails", ".sh_thumbnails", ".wdmc", ".AppleDouble", "__MACOSX"),
    *(".stversions", ".dropbox.cache", ".sync", ".SynologyWorkingDirectory", ".git", ".svn", ".ipynb_checkpoints"),
)


@functools.cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    plain = (pattern.removeprefix("./").strip("/") for pattern in patterns)
    either = "|".join(f"{fnmatch.translate(pattern)}|{re.escape(pattern)}" for pattern in plain)
    return re.compile(either, re.IGNORECASE)


def is_excluded(path: str, patterns: Sequence[str] = ()) -> bool:
    """Say whether a path within an archive, or a folder above it, is housekeeping or matches a shell pattern.

    A pattern is for one name, or for a whole path, in any case.
    """
    names = path.split("/")
    paths = ("/".join(names[: end + 1]) for end in range(len(names)))
    return any(map(_matcher((*HOUSEKEEPING, *patterns)).fullmatch, names)) or (
        bool(patterns) and any(map(_matcher(tuple(patterns)).fullmatch, paths))
    )
