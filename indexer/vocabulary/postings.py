"""The inverted index of one shard: representatives, and under each the parts that match it."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.parts.frames import KIND_NAMES, SHORTEST_VECTOR
from indexer.vocabulary.clustering import find_representatives

#: Parts are shelved by kind and by size, in bands of half an octave. The last band has no upper end.
#: Those of worn pages, which are looked up more leniently, have a second set of SHELVES after the first.
BANDS = 14
SHELVES = len(KIND_NAMES) * BANDS
#: Band b holds frame vectors from BAND_LIMITS[b] to BAND_LIMITS[b + 1] pixels long.
BAND_LIMITS = np.append(SHORTEST_VECTOR * 2 ** (np.arange(BANDS) / 2), np.inf)

POSTING = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("page", "i4")])


class Postings(NamedTuple):
    """Postings in order of representative, representatives in order of shelf."""

    shelves: Array  #: shelf s has representatives shelves[s]:shelves[s + 1]
    starts: Array  #: representative r has postings starts[r]:starts[r + 1], itself first
    envelopes: Array  #: by representative, every bit that any of its postings has
    frames: Array  #: POSTING
    signatures: Array


def shelf_number(worn: Array, kinds: Array, bands: Array) -> Array:
    """Return the numbers of shelves."""
    return np.asarray(worn * SHELVES + kinds.astype(np.int64) * BANDS + bands)


def describe_representatives(postings: Postings) -> tuple[Array, Array, Array]:
    """Return what `shelf_number` was given for each representative: worn or not, kind and band."""
    worn, shelves = np.divmod(np.repeat(np.arange(2 * SHELVES), np.diff(postings.shelves)), SHELVES)
    return worn > 0, shelves // BANDS, shelves % BANDS


def shelves_of(frames: Array, kinds: Array, worn: Array) -> Array:
    """Return the shelf of each part."""
    return shelf_number(worn, kinds, np.searchsorted(BAND_LIMITS[1:], np.hypot(frames["ux"], frames["uy"])))


def cluster(signatures: Array, shelves: Array) -> tuple[Array, Array]:
    """Return the order in which to store parts, and in that order the number of each one's representative."""
    leaders = np.empty(len(shelves), np.int64)
    for shelf in np.unique(shelves):
        members = np.flatnonzero(shelves == shelf)
        leaders[members] = members[find_representatives(signatures[members])]
    order = np.argsort(((shelves * len(shelves) + leaders) * 2) + (leaders != np.arange(len(leaders))), kind="stable")
    return order, np.cumsum(leaders[order] == order) - 1


def invert(frames: Array, signatures: Array, shelves: Array, representatives: Array) -> Postings:
    """Index parts that are in the order, and have the representatives, that `cluster` gave."""
    firsts = np.flatnonzero(np.diff(representatives, prepend=-1))
    envelopes = np.bitwise_or.reduceat(signatures, firsts) if len(firsts) else signatures
    by_shelf = np.searchsorted(shelves[firsts], np.arange(2 * SHELVES + 1))
    return Postings(by_shelf, np.append(firsts, len(frames)), envelopes, frames, signatures)
