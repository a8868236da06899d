"""Parts are put in buckets by kind and by size. Only those of one bucket share a representative."""

import numpy as np

from indexer.arrays import Array
from indexer.parts.frames import KIND_NAMES, SHORTEST_VECTOR

#: Sizes go in bands of half an octave. The last band has no upper end.
BANDS = 14
BUCKETS = len(KIND_NAMES) * BANDS
#: Band b holds frame vectors from BAND_LIMITS[b] to BAND_LIMITS[b + 1] pixels long.
BAND_LIMITS = np.append(SHORTEST_VECTOR * 2 ** (np.arange(BANDS) / 2), np.inf)


def bucket_number(kinds: Array, bands: Array) -> Array:
    """Return the numbers of buckets."""
    return np.asarray(kinds.astype(np.int64) * BANDS + bands)


def buckets_of(frames: Array) -> Array:
    """Return the bucket of each FRAME."""
    return bucket_number(frames["kind"], np.searchsorted(BAND_LIMITS[1:], np.hypot(frames["ux"], frames["uy"])))


def by_bucket(buckets: Array) -> dict[int, Array]:
    """Return the indices of the items in each bucket that has some."""
    groups = np.split(np.argsort(buckets.astype(np.uint8), kind="stable"), np.cumsum(np.bincount(buckets))[:-1])
    return {bucket: members for bucket, members in enumerate(groups) if len(members)}
