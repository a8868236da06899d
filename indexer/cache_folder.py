"""Where derived files live, and what they are keyed on. Everything there can be deleted at any time."""

import atexit
import functools
import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "SYMSPOT_CACHE"

_ROOT = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(rb"^from ((?:indexer|retrieval)[\w.]+) import", re.MULTILINE)


@functools.cache
def cache_folder() -> Path:
    """Return `$SYMSPOT_CACHE` or the user's cache folder; where that is read-only, a temporary one."""
    folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("symspot"))
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="symspot-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ[CACHE_VARIABLE] = str(folder)  # workers then share the compiled kernels
    return folder


@functools.cache
def source_digest(module: str) -> str:
    """Return a hash of one of our modules and of all ours that it imports."""
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = "".join(source_digest(name.decode()) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]
