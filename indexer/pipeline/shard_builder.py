"""What a worker's child process runs: it gathers drawings in its memory, and writes them as a shard."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from filelock import FileLock

from indexer.errors import DrawingError
from indexer.extraction import Extract, extract_page, extract_readable
from indexer.locations import cause_of, read_steady
from indexer.pipeline.draft import Held
from indexer.pipeline.isolation import FailureError, failure_of, report_step
from indexer.pipeline.tasks import Written, compiled_marker
from indexer.reading.archive import File, Skipped
from indexer.reading.drawings import format_of
from indexer.reading.page import Page
from indexer.store.manifest import READER, DamageError, Reading, Record, ShardEntry
from indexer.store.shard import make_shard
from indexer.store.shard_files import read_extracts, write_shard
from indexer.store.shard_folders import digest_of, note_damage

_gathered: list[tuple[Record, list[Extract]]] = []


@functools.cache
def load_kernels() -> None:
    """Load or compile the kernels, in no drawing's time. Of the processes that share a new cache, one compiles."""
    marker = compiled_marker()
    with FileLock(marker.with_suffix(".lock")):
        if not marker.exists():
            _index_a_square()
            marker.touch()
    _index_a_square()


def _index_a_square() -> None:
    grey = np.full((64, 64), 255, np.uint8)
    grey[10:50, 10:50] = 0
    make_shard([extract_page("", 1, Page(grey, "px", 1.0, 1.0))])


def gather(file: File, reading: Reading, given_up: dict[int, str]) -> Record | Skipped:
    """Analyse a drawing for the next shard, or say why not. `given_up` says why some pages are not to be tried."""

    def start_page(number: int) -> None:
        if number in given_up:
            raise DrawingError(given_up[number])
        report_step(number)

    try:
        *held, state = read_steady(file.location)  # so that the reader gets the only reference
        digest, is_pdf = digest_of(held[0]), format_of(held[0]) == "pdf"
        ocr, annotations = reading
        pages, bad_pages, missing = extract_readable(file.drawing, held.pop(), ocr, annotations, start_page)
    except OSError as error:
        return Skipped(file.drawing, cause_of(error))
    except DrawingError as error:
        return Skipped(file.drawing, str(error))
    except Exception as error:  # one drawing must not end the night's work
        raise FailureError(failure_of(error)) from None
    counts = len(pages), sum(len(page.parts.frames) for page in pages)
    how = 0 if given_up else READER, annotations if is_pdf else None
    _gathered.append((Record(file.drawing, *state, digest, ocr, *counts, *how, bad_pages, missing), pages))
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
