"""Which parts recur: groups of postings of one kind and size whose signatures nearly agree.

A representative's list will not do as a group. It holds hundreds of like parts, and is split by their surroundings.
"""

from collections.abc import Sequence
from itertools import starmap

import numpy as np

from indexer.arrays import Array
from indexer.compiled import count_bits, inlined, kernel
from indexer.parts.frames import CORNER, FACE, RING
from indexer.parts.signature import RINGS, WORDS
from indexer.store.shard import Shard
from indexer.strokes.sheet import LETTERING, kind_at
from indexer.strokes.sheets import Sheets, sheet_of
from indexer.vocabulary.postings import kinds_of, signatures_of

#: A symbol recurs if it is there this many times.
FEWEST_INSTANCES = 3
#: The cells of a signature that show the part itself. Those further out show what it stands among.
OWN_CELLS = np.uint64((1 << sum(cells for _, cells in RINGS[:4])) - 1)
#: A part with fewer bits in those cells is a bare line or corner.
FEWEST_BITS = 14
#: Like parts have this share of their bits in common (Jaccard), and differ in size by at most this factor.
ALIKE, SAME_SIZE = 0.68, 1.2
#: Pens. A shorter frame vector is a wrinkle of one stroke.
SHORTEST_FRAME = 1.5

#: Pixels. In a tree of points, pages lie this far apart.
PAGES_APART = 1e7

#: A posting's frame in complex numbers, with the numbers of its shard and of its page in that.
PART = np.dtype([("centre", "c16"), ("vector", "c16"), ("shard", "i8"), ("page", "i8"), ("kind", "i8")])


@kernel
def _on_lettering(sheets: Sheets, postings: Array) -> Array:
    found = np.empty(len(postings), np.bool_)
    for index, posting in enumerate(postings):
        found[index] = kind_at(sheet_of(sheets, posting.page), posting.x, posting.y) & LETTERING != 0
    return found


def _parts_of(number: int, shard: Shard) -> tuple[Array, Array]:
    """Return the PARTs of a shard's live pages that may belong to a symbol, and their own cells' bits."""
    frames, signatures = shard.postings.frames, signatures_of(shard.postings) & OWN_CELLS
    parts = np.empty(len(frames), PART)
    parts["centre"], parts["vector"] = frames["x"] + 1j * frames["y"], frames["ux"] + 1j * frames["uy"]
    parts["shard"], parts["page"], parts["kind"] = number, frames["page"], kinds_of(shard.postings)
    kept = np.flatnonzero(
        shard.live[frames["page"]]
        & (parts["kind"] != CORNER)  # it fixes no angle
        & (np.abs(parts["vector"]) >= SHORTEST_FRAME * shard.sheets.pages["pen"][frames["page"]])
        & (np.bitwise_count(signatures).sum(axis=1) >= FEWEST_BITS)
    )
    kept = kept[np.isin(parts["kind"][kept], (FACE, RING)) | ~_on_lettering(shard.sheets, frames[kept])]
    return parts[kept], signatures[kept]


@inlined
def _are_alike(signatures: Array, one: int, other: int) -> bool:
    both = either = 0
    for word in range(WORDS):
        both += count_bits(signatures[one, word] & signatures[other, word])
        either += count_bits(signatures[one, word] | signatures[other, word])
    return both >= ALIKE * either


@kernel
def _leaders(signatures: Array, firsts: Array, lasts: Array) -> Array:
    """Return each part's leader. The part with the most likes leads them, then the next that is left, and so on."""
    likes, leaders = np.zeros(len(firsts), np.int64), np.full(len(firsts), -1)
    for one in range(len(firsts)):
        for other in range(firsts[one], lasts[one]):
            likes[one] += _are_alike(signatures, one, other)
    for leader in np.argsort(-likes, kind="mergesort"):
        if leaders[leader] < 0:
            for other in range(firsts[leader], lasts[leader]):
                if leaders[other] < 0 and _are_alike(signatures, int(leader), other):
                    leaders[other] = leader
    return leaders


def recurring_parts(shards: Sequence[Shard]) -> tuple[Array, list[Array]]:
    """Return PARTs, and groups of their numbers: the largest group first, and in each its leader first."""
    parts, signatures = map(np.concatenate, zip(*starmap(_parts_of, enumerate(shards)), strict=True))
    keys = parts["kind"] * 1000 + np.log(np.abs(parts["vector"])) / np.log(SAME_SIZE)
    order = np.argsort(keys, kind="stable")
    leaders = _leaders(signatures[order], *np.searchsorted(keys[order], [keys[order] - 1, keys[order] + 1]))
    grouped = np.lexsort((leaders != np.arange(len(leaders)), leaders))
    groups = np.split(grouped, np.flatnonzero(np.diff(leaders[grouped])) + 1)
    return parts[order], sorted((group for group in groups if len(group) >= FEWEST_INSTANCES), key=len, reverse=True)
