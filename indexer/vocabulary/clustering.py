"""Find the representatives that a shard's parts call for: k-means on a sample, refined by matching."""

import numpy as np

from indexer.arrays import Array
from indexer.vocabulary.buckets import by_bucket
from indexer.vocabulary.representatives import (
    ALWAYS,
    BIT_WEIGHTS,
    BITS,
    NO_VOCABULARY,
    Vocabulary,
    make_vocabulary,
    match_parts,
    merged,
    of_bucket,
    with_cells,
)

#: Fewer parts than this, about eight pages, are as quickly read whole, and are a poor sample.
LEAST_PARTS = 100_000
#: A new representative stands for about this many of the shard's parts. One part in so many is sampled.
LIST_LENGTH, SAMPLING = 256, 5
#: A bucket's representatives are too few if their lists would be this many times that long, and are for another kind
#: of drawing if this share of its parts match none.
MOST_OVERFULL, MOST_STRANGE = 5, 0.2
#: The fewest that are worth adding to a bucket, and the fewest sampled parts that make a mean.
LEAST_NEW, LEAST_MEMBERS = 3, 8
#: A shard adds none unless it calls for this share of those that it would need alone. Else every shard adds a few.
LEAST_GROWTH = 0.05
ITERATIONS = 4


def _stored(shares: Array) -> Array:
    return np.rint(ALWAYS * shares).clip(0, ALWAYS).astype(np.uint8)


def _cluster(signatures: Array, count: int) -> Array:
    """Return up to so many means."""
    import faiss  # slow to import, and seldom needed

    faiss.omp_set_num_threads(1)  # every core has its own worker
    bits = np.unpackbits(with_cells(signatures).view(np.uint8), axis=1, bitorder="little")
    scales = np.sqrt(BIT_WEIGHTS, dtype=np.float32)
    means = faiss.Kmeans(BITS, count, niter=ITERATIONS, min_points_per_centroid=1)
    means.train(bits * scales)
    nearest = match_parts(signatures, _stored(means.centroids / scales))[0]
    clusters = np.split(bits[np.argsort(nearest)], np.cumsum(np.bincount(nearest))[:-1])
    return _stored(np.array([some.mean(axis=0) for some in clusters if len(some) >= LEAST_MEMBERS]))


def new_representatives(vocabulary: Vocabulary, signatures: Array, buckets: Array) -> Vocabulary:
    """Return what a vocabulary lacks for a shard's parts; mostly nothing."""
    wanted, sampled = [], slice(0, len(buckets) * (len(buckets) >= LEAST_PARTS), SAMPLING)
    for bucket, members in by_bucket(buckets[sampled]).items():
        sample, known = signatures[sampled][members], of_bucket(vocabulary, bucket).means
        if len(sample) * SAMPLING <= MOST_OVERFULL * LIST_LENGTH * len(known):
            strange = sample[~match_parts(sample, known)[1]]
            sample = strange if len(strange) > MOST_STRANGE * len(sample) else sample[:0]
        if (count := len(sample) * SAMPLING // LIST_LENGTH) >= LEAST_NEW:
            wanted.append((bucket, sample, count))
    if sum(count for *_, count in wanted) < LEAST_GROWTH * len(buckets) / LIST_LENGTH:
        return NO_VOCABULARY
    found = {bucket: _cluster(sample, count) for bucket, sample, count in wanted}
    return merged([make_vocabulary(np.full(len(means), bucket), means) for bucket, means in found.items()])
