"""What workers run. Only summaries go back to the coordinator."""

from pathlib import Path

import numpy as np

from indexer.errors import DrawingError
from indexer.extraction import Extract, extract_drawing, extract_page
from indexer.reading.archive import Skipped
from indexer.reading.page import Page
from indexer.store.manifest import ShardEntry
from indexer.store.shard import make_shard
from indexer.store.shard_files import write_shard


def extract(name: str, path: Path) -> list[Extract] | Skipped:
    """Analyse a drawing, or say why not."""
    try:
        return extract_drawing(name, path)
    except DrawingError as error:
        return Skipped(name, str(error))


def store(index: Path, *drawings: list[Extract] | Skipped) -> tuple[list[ShardEntry], list[Skipped]]:
    """Write the drawings that could be read as one shard."""
    pages = [page for drawing in drawings if not isinstance(drawing, Skipped) for page in drawing]
    return [write_shard(index, pages)] if pages else [], [
        drawing for drawing in drawings if isinstance(drawing, Skipped)
    ]


def compile_kernels() -> None:
    """Run the kernels once, so that workers find them compiled instead of each compiling them."""
    grey = np.full((64, 64), 255, np.uint8)
    grey[10:50, 10:50] = 0
    make_shard([extract_page("", 1, Page(grey, "px", 1.0, 1.0))])
