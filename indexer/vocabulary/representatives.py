"""An index's vocabulary, and how a part is matched with it (Nayef 2012, chapter 6).

A representative is the mean signature of a cluster of parts. With their frames laid on each other, a part matches it
as far as the two have strokes in the same cells and directions. That is a squared Euclidean distance.
"""

import functools
import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel, lowest_bit
from indexer.parts.signature import WORDS
from indexer.vocabulary.buckets import by_bucket

#: A signature's bits, and after them one for each cell that has a stroke in any direction.
BITS = 64 * (WORDS + 1)
#: In a distance those of the cells weigh double, as an empty cell costs a probe the most.
BIT_WEIGHTS = np.repeat([1, 2], [64 * WORDS, 64])
#: A mean of 1, as it is stored. The weighted sum of all bits then fits in 16 bits.
ALWAYS = 63
#: An id has its bucket from this bit up. With nothing below, it stands for the bucket's parts that match none.
BUCKET_SHIFT = 56
#: A part matches no representative if it is further from the nearest than the first times its usual member is, plus
#: the second. Such a part is compared with every probe, so a rare symbol is not hidden among common ones.
STRANGE = (1.8, 8.0)


class Vocabulary(NamedTuple):
    """Representatives in order of id, and so of bucket."""

    ids: Array  #: the bucket and a hash of the mean, so an id means the same in every shard
    means: Array  #: (n, BITS) bytes: the share of the cluster's parts that have each bit, from 0 to ALWAYS


NO_VOCABULARY = Vocabulary(np.empty(0, np.int64), np.empty((0, BITS), np.uint8))


def merged(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    """Return each representative of some vocabularies once."""
    vocabularies = [NO_VOCABULARY, *vocabularies]
    ids, firsts = np.unique(np.concatenate([one.ids for one in vocabularies]), return_index=True)
    starts, means = np.cumsum([0, *(len(one.ids) for one in vocabularies)]), np.empty((len(ids), BITS), np.uint8)
    owners = np.searchsorted(starts, firsts, "right") - 1
    for owner in np.unique(owners):
        means[owners == owner] = vocabularies[owner].means[firsts[owners == owner] - starts[owner]]
    return Vocabulary(ids, means)


def make_vocabulary(buckets: Array, means: Array) -> Vocabulary:
    """Give some means their ids."""
    hashes = [int.from_bytes(hashlib.sha256(row).digest()[: BUCKET_SHIFT // 8]) | 1 for row in means]
    return merged([Vocabulary(buckets.astype(np.int64) << BUCKET_SHIFT | np.array(hashes, np.int64), means)])


def of_bucket(vocabulary: Vocabulary, bucket: int) -> Vocabulary:
    """Return the representatives of one bucket."""
    rows = slice(*np.searchsorted(vocabulary.ids, [bucket << BUCKET_SHIFT, bucket + 1 << BUCKET_SHIFT]))
    return Vocabulary(vocabulary.ids[rows], vocabulary.means[rows])


def stroked_cells(signatures: Array) -> Array:
    """Return a word for each of (n, WORDS) signatures: the cells that have a stroke in any direction."""
    return np.asarray(functools.reduce(np.bitwise_or, signatures.T))


def with_cells(signatures: Array) -> Array:
    """Return (n, WORDS) signatures with one more word, for the cells."""
    return np.column_stack([signatures, stroked_cells(signatures)])


@kernel
def _nearest(words: Array, table: Array, halves: Array) -> tuple[Array, Array]:
    """`table` is (BITS, means), weighted. Return the mean whose sum over a part's bits, less its half, is greatest."""
    nearest, merits, sums = np.empty(len(words), np.int64), np.empty(len(words), np.int64), np.empty_like(halves)
    for part in range(len(words)):
        for k in range(len(sums)):
            sums[k] = -halves[k]
        for word in range(WORDS + 1):
            bits = words[part, word]
            while bits:
                row, bits = table[64 * word + lowest_bit(bits)], bits & (bits - np.uint64(1))
                for k in range(len(sums)):
                    sums[k] += row[k]
        best = np.int32(-(1 << 31))
        for k in range(len(sums)):  # the number rides in the low bits, so that this is one vector maximum
            best = max(best, np.int32(np.int32(sums[k]) << 16 | k))
        nearest[part], merits[part] = best & 0xFFFF, best >> 16
    return nearest, merits


def match_parts(signatures: Array, means: Array) -> tuple[Array, Array]:
    """Return the number of each part's nearest mean, and whether it matches that."""
    words, shares = with_cells(signatures), means / ALWAYS
    if not len(means):
        return np.zeros(len(words), int), np.zeros(len(words), bool)
    table, halves = np.ascontiguousarray((means * BIT_WEIGHTS).T, np.int16), (means * shares) @ BIT_WEIGHTS / 2
    nearest, merits = _nearest(words, table, halves.round().astype(np.int16))
    distances = np.bitwise_count(words) @ BIT_WEIGHTS[::64] - 2 * merits / ALWAYS
    return nearest, distances <= STRANGE[0] * ((shares * (1 - shares)) @ BIT_WEIGHTS)[nearest] + STRANGE[1]


def assign(vocabulary: Vocabulary, signatures: Array, buckets: Array) -> Array:
    """Return the id of each part's representative."""
    ids = buckets << BUCKET_SHIFT
    for bucket, members in by_bucket(buckets).items():
        own = of_bucket(vocabulary, bucket)
        nearest, matches = match_parts(signatures[members], own.means)
        ids[members[matches]] = own.ids[nearest[matches]]
    return ids
