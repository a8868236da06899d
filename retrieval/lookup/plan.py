"""Match an example's probes with the representatives, to learn which posting lists each must read.

A probe's mismatch is a weighted sum of a posting's bits. So a representative gives its mean over the list, and, as if
the bits were independent, its deviation. The probe skips the list if a posting far below that mean is no candidate.
"""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, kernel, leaf
from indexer.parts.frames import FAMILIES
from indexer.parts.signature import WORDS
from indexer.vocabulary.buckets import BAND_LIMITS, BANDS, BUCKETS
from indexer.vocabulary.representatives import ALWAYS, BITS, BUCKET_SHIFT, Vocabulary
from retrieval.lookup.logit import (
    CROWDING,
    LEAST_LOGIT,
    MOST_WEAR,
    WeighedProbes,
    best_logit,
    most_mismatch,
    per_mismatch,
)
from retrieval.lookup.mismatch import EMPTY, MISSING

#: How far below the mean, in deviations. Neighbouring bits go together, so the true deviation is two or three of these.
DEVIATIONS = 6.5
#: This is added to the variance of each bit, since a representative is the mean of a sample.
LEAST_VARIANCE = 0.01
#: The length in pixels that stands for the end of the last band.
_LONGEST = 1e5
_ANY_PENS = (-_LONGEST, _LONGEST)
#: Rows are padded to a multiple of this, since the rest of a vectorized loop goes one by one.
_VECTOR = 32


class Plan(NamedTuple):
    """For each list, the probes that read it. A bucket's first list is of the parts that match no representative."""

    query: WeighedProbes
    ids: Array  #: of the lists, ascending
    starts: Array  #: list k is read by `readers[starts[k] : starts[k + 1]]`
    readers: Array
    promises: Array  #: for each of those, the best logit that it may find there


@leaf
def _least_mismatches(query: WeighedProbes, probe: int, shares: Array, variances: Array, least: Array) -> None:
    """`shares` is (BITS, lists). Fill `least` with the mismatch DEVIATIONS below the mean of each list."""
    for k in range(len(least)):
        least[k] = variances[k] = 0
    for stage, cost in enumerate((EMPTY, MISSING, -1)):
        weight, blank = np.float32(cost), np.float32(max(cost, 0))
        for check in range(query.check_starts[3 * probe + stage], query.check_starts[3 * probe + stage + 1]):
            if query.checks[check] < BITS:
                row = shares[query.checks[check]]
                for k in range(len(least)):
                    least[k] += blank - weight * row[k]
                    variances[k] += weight * weight * (row[k] - row[k] * row[k] + np.float32(LEAST_VARIANCE))
    for k in range(len(least)):
        least[k] = max(least[k] - np.float32(DEVIATIONS) * math.sqrt(variances[k]), np.float32(0))


@inlined
def _fits(frame: Record, kind: int, band: int) -> bool:
    within = frame.shortest <= BAND_LIMITS[band + 1] and frame.longest >= BAND_LIMITS[band]
    return bool(within and FAMILIES[frame.kind] == FAMILIES[kind])


@kernel
def _promises(query: WeighedProbes, bucket: int, means: Array) -> tuple[Array, Array]:
    """Return the probes that fit a bucket, and their (lists, probes) promises."""
    (kind, band), frames = divmod(bucket, BANDS), query.probes.frames
    fitting = np.array([k for k, frame in enumerate(frames) if _fits(frame, kind, band)], np.int32)
    found = np.full((1 + len(means), len(fitting)), -np.inf, np.float32)
    shares = np.zeros((BITS, len(means) + -len(means) % _VECTOR), np.float32)
    shares[:, : len(means)] = means.T / np.float32(ALWAYS)
    crowding = CROWDING[np.rint(shares[64 * WORDS :].sum(axis=0)).astype(np.int64)] - CROWDING[0]
    variances, least = np.empty_like(shares[0]), np.empty_like(shares[0])
    for column, number in enumerate(fitting):
        frame, probe = frames[number], query.weighed[number]
        shortest, longest = max(frame.shortest, BAND_LIMITS[band]), min(frame.longest, BAND_LIMITS[band + 1], _LONGEST)
        lengths = math.log(shortest), math.log(longest)
        found[0, column] = best = best_logit(probe, lengths, _ANY_PENS, MOST_WEAR, 0) + query.by_kind[kind]
        slope, most = per_mismatch(probe, lengths[0]), most_mismatch(probe)
        if len(means) and best > LEAST_LOGIT:
            _least_mismatches(query, number, shares, variances, least)
            for k in range(len(means)):
                promise = best - probe.crowded * crowding[k] - slope * least[k]
                found[1 + k, column] = promise if least[k] <= most else -np.inf
    return fitting, found


@kernel
def make_plan(query: WeighedProbes, vocabulary: Vocabulary) -> Plan:
    """Match probes with a vocabulary. The plan serves every shard whose representatives are in it."""
    ids = np.sort(np.append(vocabulary.ids, np.arange(BUCKETS) << BUCKET_SHIFT))
    firsts = np.searchsorted(vocabulary.ids, np.arange(BUCKETS + 1) << BUCKET_SHIFT)
    by_bucket = [_promises(query, k, vocabulary.means[firsts[k] : firsts[k + 1]]) for k in range(BUCKETS)]
    room = 1 + sum([found.size for _, found in by_bucket])
    starts, readers, promises, count = [0], np.empty(room, np.int32), np.empty(room, np.float32), 0
    for fitting, found in by_bucket:
        for of_list in found:
            for column, promise in enumerate(of_list):
                readers[count], promises[count] = fitting[column], promise
                count += promise > LEAST_LOGIT
            starts.append(count)
    return Plan(query, ids, np.array(starts), readers[:count].copy(), promises[:count].copy())
