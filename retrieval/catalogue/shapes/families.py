"""The tree of a collection's shapes, and the families that a cut of it gives."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from indexer.arrays import Array
from retrieval.recognition.hierarchy import build_tree, cophenetic, cut_tree

#: A dissimilarity. Copies that differ by a detail are nearer; a square and a circle are 0.12 apart.
DEFAULT_CUT = 0.1
#: The tree has at most this many leaves, as its distances grow with their square. Beyond, like shapes share one.
MOST_LEAVES = 4000
#: A dissimilarity that is only rounding.
SAME_SHAPE = 1e-6


class Tree(NamedTuple):
    """Nodes are numbered as in SciPy: the leaves, then one for each link."""

    descriptors: Array  #: by shape
    leaves: Array  #: by leaf, the shape that stands for it
    leaf_of: Array  #: by shape
    links: Array  #: SciPy's linkage matrix
    cophenetic: float | None
    grain: float  #: no shape is further than this from its leaf; 0 if each has its own


class Family(NamedTuple):
    """Two or more shapes that a cut leaves together."""

    members: Array  #: the medoid first, then by distance from their centre
    node: int


def _spread_leaves(descriptors: Array) -> tuple[Array, Array, float]:
    """Take as the next leaf the shape furthest from all so far (Gonzalez 1985), so that no rare shape is lost."""
    points = descriptors.astype(np.float32)
    leaves, leaf_of, gaps = [0], np.zeros(len(points), np.intp), np.linalg.norm(points - points[0], axis=1)
    while len(leaves) < MOST_LEAVES and gaps[leaf := int(gaps.argmax())] > SAME_SHAPE:
        between = np.linalg.norm(points[leaves] - points[leaf], axis=1)
        tried = np.flatnonzero(2 * gaps > between[leaf_of])  # by the triangle inequality no other can be nearer
        offsets = points[tried] - points[leaf]
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        nearer = distances < gaps[tried]
        gaps[tried[nearer]], leaf_of[tried[nearer]] = distances[nearer], len(leaves)
        leaves.append(leaf)
    return np.array(leaves), leaf_of, float(gaps.max())


def grow_tree(descriptors: Array, linkage: str) -> Tree:
    """Cluster one or more shapes by their descriptors."""
    every = np.arange(len(descriptors))
    leaves, leaf_of, grain = (every, every, 0.0) if len(every) <= MOST_LEAVES else _spread_leaves(descriptors)
    distances = pdist(descriptors[leaves])
    links = build_tree(distances, linkage)
    return Tree(descriptors, leaves, leaf_of, links, cophenetic(links, distances), grain)


def by_centrality(descriptors: Array, members: Array) -> Array:
    """Order shapes by distance from their centre. The first is their medoid."""
    own = descriptors[members]
    return np.asarray(members[np.argsort(np.linalg.norm(own - own.mean(axis=0), axis=1), kind="stable")])


def medoids_of_nodes(tree: Tree) -> list[int]:
    """Return the medoid of every node, among the shapes that stand for its leaves."""
    below, medoids = {leaf: tree.leaves[leaf : leaf + 1] for leaf in range(len(tree.leaves))}, tree.leaves.tolist()
    for left, right in tree.links[:, :2].astype(int).tolist():
        below[len(medoids)] = members = np.sort(np.concatenate([below.pop(left), below.pop(right)]))
        medoids.append(int(by_centrality(tree.descriptors, members)[0]))
    return list(medoids)


def cut_families(tree: Tree, cut: float) -> tuple[list[Family], Array]:
    """Return the families, largest first, and the outliers: the shapes that the cut leaves alone."""
    of_leaf = cut_tree(tree.links, cut + SAME_SHAPE).tolist()
    of_node, tops = list(of_leaf), {label: leaf for leaf, label in enumerate(of_leaf)}
    for node, (left, right) in enumerate(tree.links[:, :2].astype(int).tolist(), len(of_leaf)):
        of_node.append(of_node[left] if of_node[left] == of_node[right] else -1)
        tops[of_node[node]] = node
    labels = np.array(of_leaf)[tree.leaf_of]
    sizes = np.bincount(labels)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    families = [
        Family(by_centrality(tree.descriptors, members), tops[label])
        for label, members in enumerate(groups)
        if len(members) > 1
    ]
    families.sort(key=lambda family: (-len(family.members), family.members.min()))
    return families, np.flatnonzero(sizes[labels] == 1)
