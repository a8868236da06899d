import contextlib
import io

import cv2
import ezdxf
import numpy as np
import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from indexer.errors import DrawingError
from retrieval.catalogue.shapes import families
from retrieval.catalogue.shapes.fourier import HARMONICS, coefficients, describe
from retrieval.catalogue.shapes.mean_string import as_mean, edit_distance, laid_on, mean_shape, merge
from retrieval.catalogue.shapes.polygons import as_pairs, box_of, resample, signed_area
from retrieval.catalogue.shapes.textures import find_faces, find_textures
from retrieval.catalogue.shapes.vector_pages import read_vector_pages

ARROW = np.array([0 - 1j, 4 - 1j, 4 - 2.5j, 8, 4 + 2.5j, 4 + 1j, 0 + 1j])
ELL = np.array([0, 2, 2 + 4j, 5 + 4j, 5 + 6j, 6j])
seeds = st.integers(0, 10_000)


def blob(rng):
    corners = rng.integers(3, 20)
    return rng.uniform(1, 3, corners) * np.exp(
        2j * np.pi * (np.arange(corners) + rng.uniform(0, 0.8, corners)) / corners
    )


def posed(polygon, rng):
    polygon = np.roll(polygon, rng.integers(len(polygon)))[:: rng.choice([-1, 1])]
    polygon = polygon.conj() if rng.random() < 0.5 else polygon
    return (polygon + complex(*rng.normal(0, 50, 2))) * np.exp(complex(*rng.uniform(-6, 6, 2)))


def page_of(body, head='width="200" height="200"'):
    [page] = read_vector_pages("a.svg", f'<svg xmlns="http://www.w3.org/2000/svg" {head}>{body}</svg>'.encode())
    return page


@given(seeds)
def test_the_coefficients_are_those_of_the_densely_sampled_outline(seed):
    polygons = [blob(np.random.default_rng(seed + offset)) for offset in range(3)]
    spectrum, numbers = np.fft.fft(resample(polygons[2], 1 << 14)) / (1 << 14), np.arange(1, HARMONICS + 1)
    assert np.allclose(coefficients(polygons)[2], spectrum[[numbers, -numbers]], atol=1e-5)


@given(seeds)
def test_descriptors_ignore_pose_start_direction_and_extra_vertices(seed):
    rng = np.random.default_rng(seed)
    polygon = blob(rng)
    plain, other = describe([polygon, posed(np.insert(polygon, 1, polygon[:2].mean()), rng)])
    assert np.allclose(plain, other, atol=1e-9)


@pytest.mark.parametrize(
    "body",
    [
        '<rect x="10" y="20" width="150" height="50"/>',
        '<rect x="5%" y="10%" width="75%" height="25%"/>',
        '<polygon points="10,20 160,20 160,70 10,70"/>',
        '<polyline fill="none" stroke="red" points="10,20 160,20 160,70 10,70 10,20"/>',
        '<path d="m10 20h150v50H10z"/>',
        '<path d="M10,20 160,20l0,.5e2-150,0"/>',
        '<g transform="translate(10 70)"><rect width="25" height="75" transform="rotate(-90) scale(2)"/></g>',
        '<defs><rect id="a" width="150" height="50"/></defs><use href="#a" x="10" y="20"/>',
        '<symbol id="a" viewBox="0 0 3 1"><rect width="3" height="1"/></symbol>'
        '<use href="#a" x="10" y="20" width="150" height="50"/><rect width="9" height="9" display="none"/>',
        '<g stroke="red"><line x1="10" y1="20" x2="160" y2="20"/><line x1="10" y1="70" x2="160" y2="70"/>'
        '<line x1="160" y1="70" x2="160" y2="20"/><line x1="10" y1="20" x2="10" y2="70"/></g>',
    ],
)
def test_a_rectangle_is_one_shape_however_it_is_written(body):
    page = page_of(body)
    [shape] = page.shapes
    assert page.paths == []
    assert np.allclose(box_of(shape.points), (10, 20, 160, 70))
    assert abs(signed_area(shape.points)) == pytest.approx(7500)


@pytest.mark.parametrize(
    ("body", "area"),
    [
        ('<circle r="50"/>', np.pi * 2500),
        ('<ellipse rx="50" ry="20"/>', np.pi * 1000),
        ('<rect width="100" height="50" rx="10"/>', 5000 - (4 - np.pi) * 100),
        ('<path d="M0 0a50 50 0 10100 0 50 50 0 1 0-100 0z"/>', np.pi * 2500),
        ('<path d="M0 0Q50 90 100 0z"/>', 3000),
        ('<path d="M0 0q25 0 25 25t25 25h-50z"/>', 1250),
        ('<path d="M0 0C0 40 50 40 50 0S100-40 100 0V100H0z"/>', 10000),
    ],
)
def test_curves_are_flattened(body, area):
    [shape] = page_of(body).shapes
    assert abs(signed_area(shape.points)) == pytest.approx(area, rel=0.004)


def test_shapes_name_their_element_and_open_paths_are_kept():
    page = page_of(
        '<path d="M0 0h9v9z M20 0h9v9z"/><path id="mine" d="M0 20h9v9z"/>'
        '<path fill="none" stroke="red" d="M0 50h9v9"/><path d="M50 50h9z"/><path d="M1"/><circle r="0"/>'
    )
    assert [shape.element for shape in page.shapes] == ["path[1]", "path[1]", "mine"]
    assert len(page.paths) == 2


@given(st.text("MmLlHhVvCcSsQqTtAaZz0119 ,.-e", max_size=60))
def test_any_path_data_gives_finite_descriptors_or_a_reason(data):
    with contextlib.suppress(DrawingError):
        page = page_of(f'<path d="M0 0 5 1 {data}"/>')
        assert np.isfinite(describe([shape.points for shape in page.shapes])).all()
        assert page.shapes or page.paths


def test_a_dxf_gives_blocks_and_rings_of_lines_but_no_letters():
    document, text = ezdxf.new(), io.StringIO()
    document.blocks.new("ELL").add_lwpolyline(as_pairs(ELL).tolist(), close=True)
    model = document.modelspace()
    block = model.add_blockref("ELL", (20, 0), {"rotation": 30})
    for index in (3, 0, 5, 1, 4, 2):
        model.add_line(*as_pairs(ELL)[[index, index - 1]].tolist())
    model.add_text("OBOE")
    model.add_line((0, 9), (9, 9))
    document.write(text)
    [page] = read_vector_pages("a.dxf", text.getvalue().encode())
    assert page.y_up and len(page.paths) == 1 and page.shapes[0].element == block.dxf.handle
    assert np.allclose(describe([shape.points for shape in page.shapes]), describe([ELL, ELL]), atol=1e-6)


def test_a_pdf_gives_shapes_where_a_viewer_shows_them():
    pdf, content = pikepdf.new(), io.BytesIO()
    page = pdf.add_blank_page(page_size=(200, 100))
    form = pdf.make_stream(b"0 0 m 10 0 l 0 10 l f", Subtype=pikepdf.Name.Form, BBox=[0, 0, 99, 99])
    page.Resources, page.Rotate = pikepdf.Dictionary(XObject=pikepdf.Dictionary(F=form)), 90
    page.Contents = pdf.make_stream(b"10 20 30 40 re f 10 20 30 40 re S 0 0 m 9 9 l S 2 0 0 2 100 50 cm /F Do")
    pdf.save(content)
    [found] = read_vector_pages("a.pdf", content.getvalue())
    assert np.allclose([box_of(shape.points) for shape in found.shapes], [(20, 10, 60, 40), (50, 100, 70, 120)])
    assert len(found.paths) == 1


def noisy(polygon, rng):
    halved = np.column_stack([polygon, (polygon + np.roll(polygon, -1)) / 2]).ravel()
    kept = halved[(np.arange(len(halved)) % 2 == 0) | (rng.random(len(halved)) < 0.5)]
    return posed(kept + rng.normal(0, 0.15, (len(kept), 2)) @ [1, 1j], rng)


def gap(polygon, original):
    target = as_mean(original).polygon
    one, other = (as_pairs(resample(ring, 500)) for ring in (laid_on(as_mean(polygon).polygon, target), target))
    return KDTree(one).query(other)[0].mean() + KDTree(other).query(one)[0].mean()


@pytest.mark.parametrize("original", [ARROW, ELL])
@pytest.mark.parametrize("seed", range(5))
def test_the_mean_of_noisy_copies_is_nearer_the_original_than_their_medoid(original, seed):
    rng = np.random.default_rng(seed)
    copies = [noisy(original, rng) for _ in range(24)]
    medoid = copies[families.by_centrality(describe(copies), np.arange(len(copies)))[0]]
    assert gap(mean_shape(copies).polygon, original) < gap(medoid, original)


@given(seeds)
def test_a_shape_is_its_own_mean_and_merging_edges_is_free(seed):
    rng = np.random.default_rng(seed)
    polygon = blob(rng)
    assert gap(mean_shape([polygon, posed(polygon, rng), posed(polygon, rng)]).polygon, polygon) < 0.03
    mean = as_mean(polygon)
    split = mean._replace(polygon=np.roll(np.insert(mean.polygon, 1, mean.polygon[:2].mean()), 2))
    assert edit_distance(mean, split) < 1e-9 < 0.05 < edit_distance(as_mean(ARROW), as_mean(ELL))


def test_a_mean_weighs_each_shape_once():
    square, oblong = as_mean(np.array([0, 1, 1 + 1j, 1j]), 3), as_mean(np.array([0, 1.4, 1.4 + 1j, 1j]))
    narrow, long = sorted(cv2.minAreaRect(as_pairs(merge(square, oblong).polygon))[1])
    assert long / narrow == pytest.approx(1.09, abs=0.02)


def test_many_shapes_share_leaves_and_keep_their_families(monkeypatch):
    monkeypatch.setattr(families, "MOST_LEAVES", 40)
    rng = np.random.default_rng(0)
    copies = [noisy(4 * original, rng) for original in [ARROW] * 300 + [ELL] * 200]
    tree = families.grow_tree(describe([*copies, np.array([0, 1, 1 + 1j, 1j])]), "average")
    found, outliers = families.cut_families(tree, families.DEFAULT_CUT)
    assert len(tree.leaves) == 40 and 0 < tree.grain < 0.05
    assert [sorted(family.members) for family in found] == [[*range(300)], [*range(300, 500)]]
    assert outliers.tolist() == [500]


def test_bricks_and_hatching_are_found_with_their_tiles_and_extents():
    ink = np.zeros((400, 900), np.uint8)
    for row in range(10):
        for left in range(20 + 20 * (row % 2), 340, 40):
            cv2.rectangle(ink, (left, 20 + 16 * row), (left + 40, 36 + 16 * row), 255, 1)
    hatched = np.zeros((200, 300), np.uint8)
    for start in range(-200, 300, 14):
        cv2.line(hatched, (start, 0), (start + 200, 200), 255, 2)
    ink[100:300, 500:800] = cv2.rectangle(hatched, (0, 0), (299, 199), 255, 3)
    cv2.circle(ink, (200, 300), 40, 255, 2)
    bricks, hatching = find_textures(find_faces(ink))
    assert bricks.tiles == 80 and np.allclose(box_of(bricks.extent), (20, 20, 360, 180), atol=3)
    assert np.allclose(np.ptp(as_pairs(bricks.tile), axis=0), (40, 16), atol=1.5)
    assert np.allclose(box_of(hatching.extent), (500, 100, 800, 300), atol=5)
    assert abs(signed_area(hatching.extent)) > 0.85 * 300 * 200


def test_a_grid_of_open_lines_is_a_texture():
    lines = "".join(f"M{at} 40V140M40 {at}H140" for at in range(40, 141, 20))
    [grid] = page_of(f'<path fill="none" stroke="red" d="{lines}"/>').textures
    assert grid.tiles == 25 and np.allclose(box_of(grid.extent), (40, 40, 140, 140), atol=2)
    assert abs(signed_area(grid.tile)) == pytest.approx(400, rel=0.05)
