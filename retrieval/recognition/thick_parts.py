"""Cluster a library's thick parts by shape, so that a dot is not related to an arrowhead (Santosh et al. 2013, 2.2)."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import squareform

from indexer.arrays import Array
from retrieval.recognition.descriptors import DESCRIPTORS
from retrieval.recognition.hierarchy import build_tree, cophenetic
from retrieval.recognition.primitives import mask_of
from retrieval.recognition.validity import best_cut

#: The paper's linkages. The one whose tree is truest to the distances is taken, and likewise the metric.
LINKAGES = ("single", "complete", "average")


class ThickClusters:
    """The clusters of one or more thick parts, by one of the DESCRIPTORS and one of the INDICES of validity."""

    def __init__(self, parts: Sequence[Array], descriptor: str, index: str) -> None:
        self._describe, metrics = DESCRIPTORS[descriptor]
        self._members = self._described(parts)
        squares = (metric(self._members, self._members) for metric in metrics)
        distances = [squareform((square + square.T) / 2, checks=False) for square in squares]
        trees = [
            (k, build_tree(distances[k], linkage)) for k, linkage in itertools.product(range(len(metrics)), LINKAGES)
        ]
        best, tree = max(trees, key=lambda choice: cophenetic(choice[1], distances[choice[0]]) or 0.0)
        self._metric = metrics[best]
        #: By part, the number of its cluster.
        self.labels = best_cut(tree, squareform(distances[best]), index)

    def _described(self, parts: Sequence[Array]) -> Array:
        return np.array([self._describe(mask_of(part)) for part in parts])

    def assign(self, parts: Sequence[Array]) -> Array:
        """Return for other parts the cluster whose members are nearest on average."""
        distances = self._metric(self._described(parts), self._members)
        return np.array([(np.bincount(self.labels, row) / np.bincount(self.labels)).argmin() for row in distances])
