"""Choose the number of clusters by an index of their validity (Santosh et al. 2013, section 2.2)."""

import math
from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster
from sklearn.manifold import ClassicalMDS
from sklearn.metrics import davies_bouldin_score, silhouette_score

from indexer.arrays import Array

#: Some indices need centroids, and not every descriptor has any. So items become points of this many dimensions.
DIMENSIONS = 8
#: Clusters are at most this many times the square root of the items, as most indices favour one for each item.
MOST_CLUSTERS = 2.0


def dunn(distances: Array, labels: Array) -> float:
    """Return the least distance between clusters over the greatest within one."""
    together = labels[:, None] == labels
    return float(distances[~together].min() / max(distances[together].max(), 1e-12))


def score_function(points: Array, labels: Array) -> float:
    """Return the index of Saitta et al. (2007), which grows with the spread between clusters less that within."""
    clusters = [points[labels == label] for label in np.unique(labels)]
    between = sum(len(members) * np.linalg.norm(members.mean(axis=0) - points.mean(axis=0)) for members in clusters)
    within = sum(np.linalg.norm(members - members.mean(axis=0), axis=1).mean() for members in clusters)
    return -math.expm1(-math.exp(between / (len(points) * len(clusters)) - within))


#: Each takes the square distances, the points and the labels, and is greatest for the best clusters.
INDICES: dict[str, Callable[[Array, Array, Array], float]] = {
    "dunn": lambda distances, _, labels: dunn(distances, labels),
    "davies-bouldin": lambda _, points, labels: -davies_bouldin_score(points, labels),
    "silhouette": lambda distances, _, labels: silhouette_score(distances, labels, metric="precomputed"),
    "score-function": lambda _, points, labels: score_function(points, labels),
}


def best_cut(tree: Array, distances: Array, index: str) -> Array:
    """Return the labels, from 0, of the cut of a tree that one of the INDICES likes best. `distances` is square."""
    count = len(distances)
    most = min(count - 1, math.ceil(MOST_CLUSTERS * count**0.5))
    cuts = [labels for k in range(2, most + 1) if (labels := fcluster(tree, k, "maxclust") - 1).any()]
    if not cuts:
        return np.zeros(count, np.int32)
    with np.errstate(invalid="ignore"):  # distances that are not Euclidean leave some dimensions imaginary
        points = ClassicalMDS(min(DIMENSIONS, count - 1), metric="precomputed").fit_transform(
            distances / distances.max()
        )
    return np.asarray(max(cuts, key=lambda labels: INDICES[index](distances, np.nan_to_num(points), labels)))
