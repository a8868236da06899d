"""The inverted index of one shard: representatives, and under each the parts that match it."""

import functools
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.lanes import LANES
from indexer.parts.frames import KIND_NAMES, SHORTEST_VECTOR
from indexer.vocabulary.clustering import find_clusters
from indexer.vocabulary.planes import from_planes, to_planes

#: Parts are bucketed by kind and by size, in bands of half an octave. The last band has no upper end.
BANDS = 14
BUCKETS = len(KIND_NAMES) * BANDS
#: Band b holds frame vectors from BAND_LIMITS[b] to BAND_LIMITS[b + 1] pixels long.
BAND_LIMITS = np.append(SHORTEST_VECTOR * 2 ** (np.arange(BANDS) / 2), np.inf)

POSTING = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("page", "i4")])
#: The ranges within a block of postings: the logarithms of the frames' lengths, in pixels and in pens; the most wear.
BLOCK = np.dtype([(name, "f4") for name in ("shortest", "longest", "fewest_pens", "most_pens", "wear")])
#: A bucket is sorted so that a block's postings are much alike: plots before pages with this wear, then by steps of
#: this many cells with strokes, then by steps of this logarithm of the length in pens.
WORN, CELLS_STEP, PENS_STEP = 0.08, 3, 0.14


class Postings(NamedTuple):
    """Postings in order of representative, representatives in order of bucket."""

    buckets: Array  #: bucket s has representatives buckets[s]:buckets[s + 1]
    starts: Array  #: representative r has postings starts[r]:starts[r + 1], itself first
    frames: Array  #: POSTING
    cells: Array  #: by posting, the number of cells in which it has a stroke
    blocks: Array  #: BLOCK
    planes: Array  #: the signatures, as `planes.to_planes` arranges them


def bucket_number(kinds: Array, bands: Array) -> Array:
    """Return the numbers of buckets."""
    return np.asarray(kinds.astype(np.int64) * BANDS + bands)


def describe_representatives(postings: Postings) -> tuple[Array, Array]:
    """Return the kind and the band of each representative."""
    return np.divmod(np.repeat(np.arange(BUCKETS), np.diff(postings.buckets)), BANDS)


def kinds_of(postings: Postings) -> Array:
    """Return the kind of each posting."""
    return np.repeat(describe_representatives(postings)[0], np.diff(postings.starts))


def buckets_of(frames: Array, kinds: Array) -> Array:
    """Return the bucket of each part."""
    return bucket_number(kinds, np.searchsorted(BAND_LIMITS[1:], np.hypot(frames["ux"], frames["uy"])))


def count_cells(signatures: Array) -> Array:
    """Return the number of cells in which each of (n, WORDS) signatures has a stroke."""
    return np.bitwise_count(functools.reduce(np.bitwise_or, signatures.T))


def _logarithms(frames: Array, pages: Array) -> tuple[Array, Array]:
    """Return those of the frames' lengths, in pixels and in pens."""
    lengths = np.log(np.hypot(frames["ux"], frames["uy"]))
    return lengths, lengths - np.log(pages["pen"]).astype(np.float32)[frames["page"]]


def cluster(frames: Array, signatures: Array, buckets: Array, pages: Array) -> tuple[Array, Array]:
    """Return the order in which to store parts, and in that order the number of each one's representative."""
    crowding = count_cells(signatures).astype(np.int64) // CELLS_STEP
    # Every other run is backwards, so that a block across two runs has like postings too.
    pens = (_logarithms(frames, pages)[1] // PENS_STEP).astype(np.int64) * (1 - 2 * (crowding % 2))
    groups = (np.where((pages["wear"] > WORN)[frames["page"]], 127 - crowding, crowding) << 8) + pens + 128
    order, leads = np.argsort(buckets.astype(np.uint8), kind="stable"), np.empty(len(buckets), bool)
    for start, end in pairwise([*np.flatnonzero(np.diff(buckets[order], prepend=-1)).tolist(), len(order)]):
        members = order[start:end]
        within, leads[start:end] = find_clusters(signatures[members], groups[members])
        order[start:end] = members[within]
    return order, np.cumsum(leads) - 1


def _describe_blocks(frames: Array, pages: Array) -> Array:
    (lengths, pens), firsts = _logarithms(frames, pages), np.arange(0, len(frames), LANES)
    blocks = np.empty(len(firsts), BLOCK)
    blocks["shortest"], blocks["longest"] = np.minimum.reduceat(lengths, firsts), np.maximum.reduceat(lengths, firsts)
    blocks["fewest_pens"], blocks["most_pens"] = np.minimum.reduceat(pens, firsts), np.maximum.reduceat(pens, firsts)
    blocks["wear"] = np.maximum.reduceat(pages["wear"][frames["page"]], firsts)
    return blocks


def invert(frames: Array, signatures: Array, buckets: Array, owners: Array, pages: Array) -> Postings:
    """Index parts that are in the order, and have the representatives, that `cluster` gave."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_bucket, starts = np.searchsorted(buckets[firsts], np.arange(BUCKETS + 1)), np.append(firsts, len(frames))
    return Postings(
        by_bucket,
        starts.astype(np.int32),
        frames,
        count_cells(signatures),
        _describe_blocks(frames, pages),
        to_planes(signatures),
    )


def signatures_of(postings: Postings) -> Array:
    """Return the (n, WORDS) signatures."""
    return from_planes(postings.planes)[: len(postings.frames)]
