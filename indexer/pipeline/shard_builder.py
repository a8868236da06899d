"""What a worker's child process runs: it gathers drawings in its memory, and writes them as a shard."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from filelock import FileLock

from indexer.errors import DrawingError
from indexer.extraction import Extract, extract_drawing, extract_page
from indexer.locations import cause_of, read_steady
from indexer.pipeline.draft import Held
from indexer.pipeline.tasks import Written, compiled_marker
from indexer.reading.archive import File, Skipped
from indexer.reading.page import Page
from indexer.store.manifest import DamageError, Record, ShardEntry
from indexer.store.shard import make_shard
from indexer.store.shard_files import read_extracts, write_shard
from indexer.store.shard_folders import digest_of, note_damage

_gathered: list[tuple[Record, list[Extract]]] = []


def compile_kernels() -> None:
    """Compile the kernels unless that is done. Of the processes that share a cache, one does and the others wait."""
    marker = compiled_marker()
    with FileLock(marker.with_suffix(".lock")):
        if not marker.exists():
            grey = np.full((64, 64), 255, np.uint8)
            grey[10:50, 10:50] = 0
            make_shard([extract_page("", 1, Page(grey, "px", 1.0, 1.0))])
            marker.touch()


def gather(file: File, ocr: bool) -> Record | Skipped:
    """Analyse a drawing for the next shard, or say why not."""
    try:
        content, state = read_steady(file.location)
        pages = extract_drawing(file.drawing, content, ocr)
    except OSError as error:
        return Skipped(file.drawing, cause_of(error))
    except DrawingError as error:
        return Skipped(file.drawing, str(error))
    except MemoryError:
        return Skipped(file.drawing, "reading it ran out of memory; try fewer --workers")
    except Exception as error:  # one drawing must not end the night's work
        return Skipped(file.drawing, f"symspot failed on it ({type(error).__name__}: {error})")
    parts = sum(len(page.parts.frames) for page in pages)
    _gathered.append((Record(file.drawing, *state, digest_of(content), ocr, len(pages), parts), pages))
    return _gathered[-1][0]


def write(index: str) -> Written:
    """Write what was gathered as one shard."""
    records, pages = [record for record, _ in _gathered], [page for _, some in _gathered for page in some]
    _gathered.clear()
    return write_shard(index, records, pages), records


def rewrite(index: str, drawings: Sequence[Held], entries: dict[str, ShardEntry]) -> Written:
    """Write drawings that are in shards already, under their names of today, as one new shard."""
    for shard, some in groupby(drawings, lambda held: held.shard):
        pages = defaultdict(list)
        try:
            for page in read_extracts(index, entries[shard]):
                pages[page.source.drawing].append(page)
        except DamageError as error:
            note_damage(index, shard)
            raise DamageError(f"{error}; run `symspot index` to rebuild it") from None
        for _, stored_as, record in some:
            renamed = [page._replace(source=page.source._replace(drawing=record.drawing)) for page in pages[stored_as]]
            _gathered.append((record, renamed))
    _gathered.sort(key=lambda pair: pair[0])
    return write(index)
