from typing import get_args

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import symspot
from indexer.strokes.vectorize import vectorize
from retrieval.recognition import relations
from retrieval.recognition.descriptors import DESCRIPTORS
from retrieval.recognition.hierarchy import build_tree
from retrieval.recognition.methods import Descriptor, Method, Validity
from retrieval.recognition.primitives import find_primitives
from retrieval.recognition.thick_parts import ThickClusters
from retrieval.recognition.validity import best_cut, dunn
from symspot.demo.canvas import example_of
from symspot.demo.symbols import arc, line, make_symbol, polygon
from tests.planting import page_with

BLOBS = [
    arc(0, 1, filled=True),
    polygon(-1 - 1j, 1, -1 + 0.5j, filled=True),
    polygon(-1, 1, 1 + 0.4j, -1 + 0.4j, filled=True),
]


def ink_of(symbol, **pose):
    return (page_with(symbol, **pose)[0].picture() < 128).astype(np.uint8) * 255


def test_the_relatives_of_a_valve_with_another_actuator_are_the_valves(library):
    found = library.similar(page_with(make_symbol("valve", "hook"), angle=40)[0].picture(), top=5)
    assert [row.symbol.split("-")[0] for row in found] == ["valve"] * 5
    assert [row.rank for row in found] == [1, 2, 3, 4, 5]
    assert [row.score for row in found] == sorted((row.score for row in found), reverse=True)


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_knows_a_model_turned_and_mirrored(library, method):
    image = example_of(make_symbol("box", "head_out"), 90).T
    found = library.similar(image, method=method, top=100)
    assert (found[0].symbol, len(found)) == ("box-head_out", len(library))
    assert 0 <= found[-1].score < found[0].score <= 1


def test_clusters_put_models_with_like_thick_parts_first(library):
    found = library.similar(example_of(make_symbol("funnel", "head_out"), 90), method="clusters", top=3)
    assert {row.symbol.split("-")[1] for row in found} == {"head_out"}


def test_bad_options_and_a_blank_are_refused(library):
    with pytest.raises(symspot.UsageError, match="one of blend, directions"):
        library.similar(np.eye(50), method="best")
    with pytest.raises(symspot.ExampleError, match="blank"):
        library.similar(np.ones((50, 50)))


@pytest.mark.parametrize("angle", [0, 30])
def test_the_primitives_of_a_known_symbol(angle):
    box = polygon(-1 - 0.8j, 1 - 0.8j, 1 + 0.8j, -1 + 0.8j)
    symbol = [box, arc(0, 0.55), arc(0, 0.2, filled=True), line(1, 1.7)]
    found = find_primitives(vectorize(ink_of(symbol, size=120, angle=angle)))
    assert [len(found.thick), len(found.corners), len(found.ends)] == [1, 5, 1]
    assert abs(found.circles - (260 + 260j)) == pytest.approx(33, abs=1.5)
    assert np.degrees(found.slant) == pytest.approx(angle, abs=2)


@pytest.mark.parametrize(
    ("other", "topology", "centre"),
    [
        ([20, 30 + 10j], relations.APART, 15 + 5j),
        ([10, 30 + 10j], relations.MEETING, 10 + 5j),
        ([6 + 6j, 30 + 30j], relations.OVERLAPPING, 8 + 8j),
        ([2 + 2j, 4 + 4j], relations.AROUND, 3 + 3j),
        ([-5 - 5j, 30 + 30j], relations.WITHIN, 5 + 5j),
        ([10, 10j], relations.EQUAL, 5 + 5j),
    ],
)
def test_topology_and_the_reference_point(other, topology, centre):
    assert relations.relate(np.array([0, 10 + 10j]), np.array(other), 0.5) == (topology, centre)


@pytest.mark.parametrize("descriptor", get_args(Descriptor))
def test_a_descriptor_sorts_thick_parts_by_shape_whatever_their_pose(descriptor):
    def part(blob, **pose):
        return np.argwhere(ink_of([blob], pen=1, **pose)) @ [1j, 1]

    poses = [{"size": 50}, {"size": 70, "angle": 33, "mirrored": True}, {"size": 90, "angle": 250}]
    clusters = ThickClusters([part(blob, **pose) for blob in BLOBS for pose in poses], descriptor, "silhouette")
    assert clusters.labels.tolist() == np.repeat(clusters.labels[::3], 3).tolist()
    assert len(set(clusters.labels)) == 3
    assert clusters.assign([part(blob, size=60, angle=100) for blob in BLOBS]).tolist() == clusters.labels[::3].tolist()
    assert set(DESCRIPTORS) == set(get_args(Descriptor))


@pytest.mark.parametrize("index", get_args(Validity))
def test_an_index_counts_three_tight_clusters(index):
    points = np.repeat([[0, 0], [9, 0], [4, 8]], 12, axis=0) + np.random.default_rng(0).normal(0, 0.2, (36, 2))
    assert len(set(best_cut(build_tree(pdist(points)), squareform(pdist(points)), index))) == 3


@pytest.mark.parametrize("count", [1, 2, 5])
def test_few_or_equal_parts_are_one_cluster(count):
    part = np.argwhere(np.ones((9, 9))) @ [1j, 1]
    assert ThickClusters([part] * count, "fourier", "dunn").labels.tolist() == [0] * count


def test_dunn_by_hand():
    assert dunn(squareform(pdist([[0], [1], [7], [9]])), np.array([0, 0, 1, 1])) == 6 / 2
