"""Group hits that look alike, so that one decision settles many. It is Ward's clustering of their upright crops."""

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from indexer.arrays import Array
from retrieval.results.hit_table import Hit, HitTable
from retrieval.results.pages import Pages
from retrieval.results.rendering import render_square

#: Pixels along a crop, and of the blur that allows for a slight shift.
SIDE, BLUR = 32, 1.2
#: Piles of one symbol's hits, at most, and as many of its near misses.
MOST_PILES = 6
#: Ward's distance between crops of length 1, below which two piles are one.
ALIKE = 0.5
#: The tree is built of this many crops, as its memory is their square. The others join the nearest pile.
MOST_CLUSTERED = 2000


def _look(pages: Pages, hit: Hit) -> Array:
    """Return the ink in a hit's box, turned and mirrored to lie as the example does, as a vector of length 1."""
    box = pages.to_pixels(hit.drawing, hit.page, hit.box)[0]
    span = max(1, round((box[2:] - box[:2]).max()))
    x, y = ((box[:2] + box[2:] - span) / 2).round().astype(int).tolist()
    grey = render_square(pages.sheet(hit.drawing, hit.page), x, y, span, SIDE)
    left, top, right, bottom = ((box - [x, y, x, y]) * SIDE / span).round().clip(0, SIDE).astype(int)
    ink = np.zeros((SIDE, SIDE), np.float32)
    ink[top:bottom, left:right] = 255 - grey[top:bottom, left:right]
    upright = cv2.warpAffine(ink, cv2.getRotationMatrix2D(((SIDE - 1) / 2,) * 2, -hit.angle, 1), (SIDE, SIDE))
    look = cv2.GaussianBlur(cv2.flip(upright, 1) if hit.mirrored else upright, (0, 0), BLUR)[::2, ::2].ravel()
    return np.asarray(look / max(float(np.linalg.norm(look)), 1e-6))


def _cluster(looks: Array) -> list[Array]:
    sample, labels = looks[:: 1 + (len(looks) - 1) // MOST_CLUSTERED], np.ones(1, int)
    if len(sample) > 1:
        tree = linkage(sample, "ward")
        labels = fcluster(tree, min(MOST_PILES, 1 + np.sum(tree[:, 2] > ALIKE)), "maxclust")
    distances = cdist(looks, [sample[labels == label].mean(axis=0) for label in np.unique(labels)])
    order, nearest = np.argsort(-distances.min(axis=1), kind="stable"), distances.argmin(axis=1)
    return sorted((order[nearest[order] == pile] for pile in np.unique(nearest)), key=len, reverse=True)


def make_piles(pages: Pages, hits: HitTable) -> list[list[int]]:
    """Return the numbers of the hits in each pile, the least typical first. Near misses have piles of their own."""
    looks, accepted = np.array([_look(pages, hit) for hit in hits]), np.array(hits.to_arrow()["accepted"])
    sides = [np.flatnonzero(accepted == side) for side in (True, False)]
    return [numbers[pile].tolist() for numbers in sides if len(numbers) for pile in _cluster(looks[numbers])]
