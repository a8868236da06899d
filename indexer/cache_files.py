"""Files of the cache. Each ends with the CRC-32 of the rest, and gets its name only once it is on the disk."""

import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

CHECKSUM_BYTES = 4

_PIECE, _SEED = 1 << 20, 1  # with a seed of 0, four zero bytes would be a whole file


def _checksum(file: BinaryIO, size: int) -> bytes:
    file.seek(0)
    total = _SEED
    for start in range(0, size, _PIECE):
        total = zlib.crc32(file.read(min(_PIECE, size - start)), total)
    return total.to_bytes(CHECKSUM_BYTES)


@contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """Give a file to write the content to."""
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        with draft.open("w+b") as file:
            yield file
            file.write(_checksum(file, file.tell()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_whole(path: Path) -> bool:
    """Say whether a file is there, and as it was written."""
    try:
        with path.open("rb") as file:
            return _checksum(file, os.fstat(file.fileno()).st_size - CHECKSUM_BYTES) == file.read()
    except OSError:
        return False
