"""What an answer could not look at: drawings and pages that were skipped, and what others lack."""

from collections.abc import Sequence

from indexer.reading.archive import Skipped
from retrieval.options import Options


def gap_warnings(skipped: Sequence[Skipped], incomplete: Sequence[Skipped], under: str | None = None) -> list[str]:
    """Return a sentence for each drawing or folder that is under a path, or that holds it."""
    covers = Options(under=under).covers
    return [
        wording.format(*row)
        for wording, rows in (("skipped {}: {}", skipped), ("not shown in {}: {}", incomplete))
        for row in rows
        if covers(row.drawing) or (under and Options(under=row.drawing).covers(under))
    ]
