"""Write a result to the file that the user named."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from indexer.errors import SymspotError, UsageError


def check_destination(path: str | os.PathLike[str], what: str, endings: Iterable[str]) -> str:
    """Return the longest of `endings` that a file's name has. Refuse a name that cannot be saved under."""
    path = Path(path)
    if not (fitting := [ending for ending in endings if f".{path.name.lower()}".endswith(ending)]):
        raise UsageError(f"{path}: the name of {what} must end in one of {', '.join(endings)}")
    if not path.parent.is_dir():
        raise UsageError(f"{path}: there is no folder {path.parent}")
    return max(fitting, key=len)


def save_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole. If that fails, an older one of the name stays as it was."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise SymspotError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
