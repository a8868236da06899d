"""Agglomerative clustering of any items, given their distances: the tree, how true it is, and its cuts."""

import numpy as np
from scipy.cluster import hierarchy

from indexer.arrays import Array
from indexer.errors import UsageError

LINKAGES = ("average", "single", "complete", "weighted", "centroid", "median", "ward")


def check_linkage(linkage: str) -> None:
    """Raise UsageError unless it is one of LINKAGES."""
    if linkage not in LINKAGES:
        raise UsageError(f"there is no linkage {linkage!r}; choose from {', '.join(LINKAGES)}")


def build_tree(distances: Array, linkage: str = "average") -> Array:
    """Return SciPy's linkage matrix for condensed distances: row k joins two nodes into node n + k."""
    check_linkage(linkage)
    return hierarchy.linkage(distances, linkage) if len(distances) else np.empty((0, 4))


def cophenetic(tree: Array, distances: Array) -> float | None:
    """Return the correlation of the distances with the heights at which pairs join, or None if either is constant."""
    if len(tree) < 2 or np.ptp(tree[:, 2]) < 1e-9:
        return None
    heights, offsets = hierarchy.cophenet(tree), distances - distances.mean()
    heights -= heights.mean()  # SciPy's own correlation makes five more arrays of this size
    return float(heights @ offsets / np.sqrt((heights @ heights) * (offsets @ offsets)))


def cut_tree(tree: Array, height: float) -> Array:
    """Return each item's cluster, from 0, when the links above `height` are cut."""
    return hierarchy.fcluster(tree, height, "distance") - 1 if len(tree) else np.zeros(1, np.int32)
