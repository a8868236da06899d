"""Where derived files live. Everything there can be deleted at any time."""

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "SYMSPOT_CACHE"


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
