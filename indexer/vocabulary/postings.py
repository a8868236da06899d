"""The inverted index of one shard: representatives, and under each the parts that match it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.parts.frames import KIND_NAMES, SHORTEST_VECTOR
from indexer.vocabulary.clustering import count_cells, find_clusters
from indexer.vocabulary.planes import from_planes, to_planes

#: Parts are shelved by kind and by size, in bands of half an octave. The last band has no upper end.
BANDS = 14
SHELVES = len(KIND_NAMES) * BANDS
#: Band b holds frame vectors from BAND_LIMITS[b] to BAND_LIMITS[b + 1] pixels long.
BAND_LIMITS = np.append(SHORTEST_VECTOR * 2 ** (np.arange(BANDS) / 2), np.inf)

POSTING = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("page", "i4")])


class Postings(NamedTuple):
    """Postings in order of representative, representatives in order of shelf."""

    shelves: Array  #: shelf s has representatives shelves[s]:shelves[s + 1]
    starts: Array  #: representative r has postings starts[r]:starts[r + 1], itself first
    frames: Array  #: POSTING
    cells: Array  #: by posting, the number of cells in which it has a stroke
    planes: Array  #: the signatures, as `planes.to_planes` arranges them


def shelf_number(kinds: Array, bands: Array) -> Array:
    """Return the numbers of shelves."""
    return np.asarray(kinds.astype(np.int64) * BANDS + bands)


def describe_representatives(postings: Postings) -> tuple[Array, Array]:
    """Return the kind and the band of each representative."""
    return np.divmod(np.repeat(np.arange(SHELVES), np.diff(postings.shelves)), BANDS)


def kinds_of(postings: Postings) -> Array:
    """Return the kind of each posting."""
    return np.repeat(describe_representatives(postings)[0], np.diff(postings.starts))


def shelves_of(frames: Array, kinds: Array) -> Array:
    """Return the shelf of each part."""
    return shelf_number(kinds, np.searchsorted(BAND_LIMITS[1:], np.hypot(frames["ux"], frames["uy"])))


def cluster(signatures: Array, shelves: Array) -> tuple[Array, Array]:
    """Return the order in which to store parts, and in that order the number of each one's representative."""
    order, leads = np.argsort(shelves.astype(np.uint8), kind="stable"), np.empty(len(shelves), bool)
    for start, end in pairwise(np.unique(np.append(0, np.bincount(shelves).cumsum())).tolist()):
        within, leads[start:end] = find_clusters(signatures[order[start:end]])
        order[start:end] = order[start:end][within]
    return order, np.cumsum(leads) - 1


def invert(frames: Array, signatures: Array, shelves: Array, owners: Array) -> Postings:
    """Index parts that are in the order, and have the representatives, that `cluster` gave."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_shelf, starts = np.searchsorted(shelves[firsts], np.arange(SHELVES + 1)), np.append(firsts, len(frames))
    return Postings(by_shelf, starts.astype(np.int32), frames, count_cells(signatures), to_planes(signatures))


def signatures_of(postings: Postings) -> Array:
    """Return the (n, WORDS) signatures."""
    return from_planes(postings.planes)[: len(postings.frames)]
