"""How like each model of a library a symbol is, from 0 to 1, by each of the methods."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from indexer.arrays import Array
from indexer.strokes.vectorize import vectorize
from retrieval.recognition.entries import ModelEntry
from retrieval.recognition.methods import Ranking
from retrieval.recognition.primitives import Primitives, find_primitives
from retrieval.recognition.relations import as_vectors, graph_of, posed_vectors
from retrieval.recognition.shortlist import Shortlist, circle_round, circles_near, likeliest
from retrieval.recognition.subject import Models, Subject

if TYPE_CHECKING:
    from retrieval.recognition.thick_parts import ThickClusters

#: A relative has more or fewer pieces, so its circle differs: by up to this many steps of this share of the radius.
LOOSE_STEPS, LOOSE_STEP = 2, 0.12
#: The share of the relations in the blend. The rest is the agreement of directions.
RELATIONS_SHARE = 0.25
#: The geometric score is that of a fit, which is tried for this many models. It gives up on unlike ones anyway.
FITTED = 48


class Likeness:
    """A library's models as the methods see them. Each description is made when it is first needed.

    `firsts` holds for each entry the number of its first gist in the shortlist.
    """

    def __init__(self, entries: Sequence[ModelEntry], firsts: Array, shortlist: Shortlist, models: Models) -> None:
        self._entries, self._firsts, self._shortlist, self._models = entries, firsts, shortlist, models
        self._described = functools.cache(self._describe)
        self._clustered = functools.cache(self._cluster)

    @functools.cached_property
    def _primitives(self) -> list[Primitives]:
        return [find_primitives(vectorize(entry.ink)) for entry in self._entries]

    @functools.cached_property
    def _graphs(self) -> Array:
        return _stored([(primitives, primitives.thick) for primitives in self._primitives])

    def _describe(self, descriptor: str) -> Array:
        from retrieval.recognition.descriptors import DESCRIPTORS

        return np.array([DESCRIPTORS[descriptor].describe(entry.ink) for entry in self._entries])

    def _cluster(self, descriptor: str, validity: str) -> tuple[ThickClusters, Array, Array, Array]:
        """Return the clusters, and a graph for each model and cluster that it has parts in: model, cluster, vectors."""
        from retrieval.recognition.thick_parts import ThickClusters

        clusters = ThickClusters([part for each in self._primitives for part in each.thick], descriptor, validity)
        labels = np.split(clusters.labels, np.cumsum([len(each.thick) for each in self._primitives])[:-1])
        split = [
            (model, label, (primitives, parts))
            for model, primitives in enumerate(self._primitives)
            for label, parts in _by_cluster(primitives, labels[model]).items()
        ]
        models, kinds, graphs = zip(*split, strict=True)
        return clusters, np.array(models), np.array(kinds), _stored(graphs)

    def _guesses(self, subject: Subject) -> Array:
        circles = circles_near(*circle_round(subject.ink), LOOSE_STEP, LOOSE_STEPS)
        return self._shortlist.guess(subject.directions, circles)

    def _by_directions(self, ink: Array) -> Array:
        return np.asarray(np.maximum.reduceat(self._guesses(Subject(ink))["agreement"].max(axis=0), self._firsts))

    def _by_fit(self, ink: Array) -> Array:
        guesses = self._guesses(subject := Subject(ink))
        merits = np.zeros(guesses.shape[1])
        for k in likeliest(guesses, FITTED):
            merits[k] = subject.fit(self._models, k, self._shortlist.proposals(guesses[:, k], k), True).merit
        return np.asarray(np.maximum.reduceat(merits, self._firsts))

    def _by_relations(self, primitives: Primitives) -> Array:
        return _matched(self._graphs, primitives, primitives.thick)

    def _by_clusters(self, primitives: Primitives, ranking: Ranking) -> Array:
        """Models with a thick part of the same cluster come first, by their best graph for such a cluster."""
        scores = self._by_relations(primitives)
        if not primitives.thick or not any(each.thick for each in self._primitives):
            return scores
        clusters, models, kinds, graphs = self._clustered(ranking.descriptor, ranking.validity)
        for label, parts in _by_cluster(primitives, clusters.assign(primitives.thick)).items():
            np.maximum.at(scores, models[kinds == label], 1 + _matched(graphs[kinds == label], primitives, parts))
        return scores / 2

    def _by_descriptor(self, ink: Array, descriptor: str) -> Array:
        """The library's median distance scores a half."""
        from retrieval.recognition.descriptors import DESCRIPTORS

        describe, (metric, *_) = DESCRIPTORS[descriptor]
        [distances] = metric(describe(ink)[None], self._described(descriptor))
        return np.asarray(1 / (1 + distances / max(np.median(distances), 1e-6)))

    def to(self, ink: Array, ranking: Ranking) -> Array:
        """Return each model's likeness to a mask."""
        match ranking.method:
            case "blend":
                related = self._by_relations(find_primitives(vectorize(ink)))
                return RELATIONS_SHARE * related + (1 - RELATIONS_SHARE) * self._by_directions(ink)
            case "directions":
                return self._by_directions(ink)
            case "relations":
                return self._by_relations(find_primitives(vectorize(ink)))
            case "clusters":
                return self._by_clusters(find_primitives(vectorize(ink)), ranking)
            case "geometric":
                return self._by_fit(ink)
            case descriptor:
                return self._by_descriptor(ink, descriptor)


def _by_cluster(primitives: Primitives, labels: Array) -> dict[int, list[Array]]:
    return {label: [primitives.thick[k] for k in np.flatnonzero(labels == label)] for label in set(labels.tolist())}


def _stored(symbols: Sequence[tuple[Primitives, list[Array]]]) -> Array:
    """Return (n, 2, length): the vectors of symbols with some of their thick parts, as drawn and set upright."""
    graphs = [graph_of(primitives, thick, angle) for primitives, thick in symbols for angle in (0, primitives.slant)]
    return as_vectors(np.array(graphs)).reshape(len(symbols), 2, -1)


def _matched(stored: Array, primitives: Primitives, thick: list[Array]) -> Array:
    products = stored.reshape(-1, stored.shape[2]) @ posed_vectors(primitives, thick).T
    return np.asarray(products.reshape(len(stored), -1).max(axis=1))
