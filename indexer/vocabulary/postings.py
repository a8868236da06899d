"""The inverted index of one shard: under each representative, the parts that match it."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.lanes import LANES
from indexer.vocabulary.buckets import BANDS
from indexer.vocabulary.planes import from_planes, to_planes
from indexer.vocabulary.representatives import BUCKET_SHIFT, stroked_cells

POSTING = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("page", "i4")])
#: What a posting list has in one block of LANES postings, and the ranges within that: the fewest cells with strokes;
#: the logarithms of the frames' lengths, in pixels and in pens; the most wear.
RUN = np.dtype(
    [("representative", "i8"), *((name, "i4") for name in ("first", "last", "cells"))]
    + [(name, "f4") for name in ("shortest", "longest", "fewest_pens", "most_pens", "wear")]
)


class Postings(NamedTuple):
    """Postings in order of their representatives' ids."""

    runs: Array  #: RUN
    frames: Array  #: POSTING
    cells: Array  #: by posting, the cells in which it has a stroke
    planes: Array  #: the signatures, as `planes.py` lays them out


def representatives_of(postings: Postings) -> Array:
    """Return the id of each posting's representative."""
    return np.repeat(postings.runs["representative"], postings.runs["last"] - postings.runs["first"])


def kinds_of(postings: Postings) -> Array:
    """Return the kind of each posting."""
    return np.asarray((representatives_of(postings) >> BUCKET_SHIFT) // BANDS)


def _describe_runs(frames: Array, cells: Array, representatives: Array, pages: Array) -> Array:
    begins = np.diff(representatives, prepend=-1) != 0
    begins[::LANES] = True
    firsts, lengths = np.flatnonzero(begins), np.log(np.hypot(frames["ux"], frames["uy"]))
    runs, pens = np.empty(len(firsts), RUN), lengths - np.log(pages["pen"]).astype(np.float32)[frames["page"]]
    runs["representative"], runs["first"] = representatives[firsts], firsts
    runs["last"], runs["cells"] = np.append(firsts, len(frames))[1:], np.minimum.reduceat(cells, firsts)
    runs["shortest"], runs["longest"] = np.minimum.reduceat(lengths, firsts), np.maximum.reduceat(lengths, firsts)
    runs["fewest_pens"], runs["most_pens"] = np.minimum.reduceat(pens, firsts), np.maximum.reduceat(pens, firsts)
    runs["wear"] = np.maximum.reduceat(pages["wear"][frames["page"]], firsts)
    return runs


def invert(frames: Array, signatures: Array, representatives: Array, pages: Array) -> Postings:
    """Index POSTINGs. Within a list they go by their cells, so that the runs of a long one have narrow ranges."""
    cells = np.bitwise_count(stroked_cells(signatures))
    order = np.argsort(cells, kind="stable")
    order = order[np.argsort(representatives[order], kind="stable")]
    frames, cells = frames[order], cells[order]
    runs = _describe_runs(frames, cells, representatives[order], pages)
    return Postings(runs, frames, cells, to_planes(signatures[order]))


def unlisted(postings: Postings) -> Postings:
    """Return the postings as if none matched a representative. A look-up then reads them all."""
    runs = postings.runs.copy()
    runs["representative"] &= -1 << BUCKET_SHIFT
    runs.flags.writeable = False
    return postings._replace(runs=runs)


def signatures_of(postings: Postings) -> Array:
    """Return the (n, WORDS) signatures."""
    return from_planes(postings.planes)[: len(postings.frames)]
