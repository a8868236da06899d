"""The inverted index of one shard: representatives, and under each the parts that match it."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.parts.frames import KIND_NAMES, SHORTEST_VECTOR
from indexer.vocabulary.clustering import find_representatives

#: Parts are shelved by kind and by size, in bands of half an octave. The last band has no upper end.
BANDS = 14
SHELVES = len(KIND_NAMES) * BANDS
#: Band b holds frame vectors from BAND_LIMITS[b] to BAND_LIMITS[b + 1] pixels long.
BAND_LIMITS = np.append(SHORTEST_VECTOR * 2 ** (np.arange(BANDS) / 2), np.inf)

POSTING = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("page", "i4")])
#: What a representative says of its postings: every cell in which any has a stroke, the fewest such cells that one
#: has, and the most wear of their pages.
REPRESENTATIVE = np.dtype([("envelope", "u8"), ("fewest", "i4"), ("wear", "f4")])


class Postings(NamedTuple):
    """Postings in order of representative, representatives in order of shelf."""

    shelves: Array  #: shelf s has representatives shelves[s]:shelves[s + 1]
    starts: Array  #: representative r has postings starts[r]:starts[r + 1], itself first
    representatives: Array  #: REPRESENTATIVE
    frames: Array  #: POSTING
    signatures: Array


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
    leaders = np.empty(len(shelves), np.int64)
    for shelf in np.unique(shelves):
        members = np.flatnonzero(shelves == shelf)
        leaders[members] = members[find_representatives(signatures[members])]
    order = np.argsort(((shelves * len(shelves) + leaders) * 2) + (leaders != np.arange(len(leaders))), kind="stable")
    return order, np.cumsum(leaders[order] == order) - 1


def invert(frames: Array, signatures: Array, shelves: Array, owners: Array, wear: Array) -> Postings:
    """Index parts that are in the order, and have the representatives, that `cluster` gave. `wear` is by page."""
    firsts, cells = np.flatnonzero(np.diff(owners, prepend=-1)), np.bitwise_or.reduce(signatures, axis=1)
    representatives = np.empty(len(firsts), REPRESENTATIVE)
    representatives["envelope"] = np.bitwise_or.reduceat(cells, firsts)
    representatives["fewest"] = np.minimum.reduceat(np.bitwise_count(cells), firsts)
    representatives["wear"] = np.maximum.reduceat(wear[frames["page"]], firsts)
    by_shelf = np.searchsorted(shelves[firsts], np.arange(SHELVES + 1))
    return Postings(by_shelf, np.append(firsts, len(frames)).astype(np.int32), representatives, frames, signatures)
