import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.parts.find import find_frames, find_parts
from indexer.parts.frames import FACE, RING
from indexer.strokes.graph import MOST_PAIRED, NONE, build_graph
from indexer.strokes.ink import dark_on_light, find_ink
from indexer.strokes.sheet import ink_of, make_sheet
from indexer.strokes.tone import find_tone
from indexer.strokes.vectorize import vectorize
from symspot.demo.canvas import Canvas
from symspot.demo.damage import grey_scan
from symspot.demo.symbols import arc, line, polygon

#: Pixels. A plot has up to this wear, from dots and letters on its lines.
PLOT_WEAR = 0.04
SQUARE = 50 + 50j, 150 + 50j, 150 + 150j, 50 + 150j


def picture(*figures, pen=3):
    canvas = Canvas(200, 200, pen)
    canvas.draw(list(figures))
    return canvas.picture()


def lengths(strokes):
    segments = strokes.segments
    found = np.hypot(segments["x1"] - segments["x0"], segments["y1"] - segments["y0"])
    return sorted(found[found > 4])  # thinning cuts a corner by a pixel or two


def test_a_square_is_four_segments():
    strokes = vectorize(find_ink(picture(polygon(*SQUARE))))
    assert lengths(strokes) == pytest.approx([100] * 4, abs=4)
    assert strokes.pen == pytest.approx(3, abs=1)


def test_lines_go_on_through_a_crossing():
    strokes = vectorize(find_ink(picture(line(20 + 100j, 180 + 100j), line(70 + 20j, 130 + 180j))))
    assert lengths(strokes) == pytest.approx([160, 171], abs=4)


def test_a_solid_area_gives_its_outline():
    strokes = vectorize(
        find_ink(picture(polygon(*SQUARE, filled=True), line(10 + 20j, 190 + 20j), line(20 + 30j, 20 + 190j)))
    )
    assert lengths(strokes)[:4] == pytest.approx([100] * 4, abs=6)


def test_a_broken_hairline_is_one_segment():
    ink = np.zeros((40, 200), np.uint8)
    ink[20, 10:190] = 255
    ink[20, [50, 51, 90, 130, 131]] = 0
    assert lengths(vectorize(ink)) == pytest.approx([179], abs=1)


def test_speckle_goes_but_a_clean_page_keeps_its_dots():
    ink = find_ink(picture(polygon(*SQUARE)))
    ink[100:102, 100:102] = 255
    assert (vectorize(ink).ink == ink).all()
    speckled = ink.copy()
    speckled[5:40:8, 5::8] = 255
    assert not vectorize(speckled).ink[:45].any()


@pytest.mark.parametrize("seed", range(6))
def test_pale_ink_on_uneven_paper_keeps_lines_and_fills(seed):
    canvas = Canvas(600, 400, 3)
    canvas.draw([polygon(*SQUARE), arc(400 + 200j, 12, filled=True), arc(500 + 100j, 60, filled=True)])
    clean, scanned = find_ink(canvas.picture()), find_ink(grey_scan(canvas.picture(), np.random.default_rng(seed)))
    assert scanned[193:208, 393:408].all()
    assert (clean != scanned).sum() < 0.06 * np.count_nonzero(clean)


def test_a_negative_gives_the_same_ink():
    page = picture(polygon(*SQUARE))
    assert (find_ink(dark_on_light(255 - page)) == find_ink(page)).all()


def test_words_are_lettering_but_a_row_of_equal_symbols_is_not():
    canvas = Canvas(300, 120, 2)
    canvas.write("R47 GND", 10 + 40j, 16)
    canvas.draw([polygon(x + 80j, x + 16 + 80j, x + 8 + 96j) for x in (20, 42, 64)])
    components = vectorize(find_ink(canvas.picture())).components
    assert (components["letters"][components["y1"] < 60] > 0).all()
    assert components["letters"][components["y1"] > 60].tolist() == [0, 0, 0]


def test_a_circle_cut_by_a_line_is_two_faces_and_one_ring():
    frames = find_frames(vectorize(find_ink(picture(arc(100 + 100j, 50), line(10 + 80j, 190 + 80j)))), False)
    [ring] = frames[frames["kind"] == RING]
    assert (frames["kind"] == FACE).sum() == 2
    assert (ring["x"], ring["y"]) == pytest.approx((100, 100), abs=1)


@given(st.integers(1, 70), st.integers(1, 600), st.floats(0, 1), st.integers(0, 99))
def test_any_mask_is_analysed_and_packed_without_loss(height, width, density, seed):
    strokes = vectorize(((np.random.default_rng(seed).random((height, width)) < density) * 255).astype(np.uint8))
    sheet = make_sheet(strokes, find_tone(255 - strokes.ink))
    assert (ink_of(sheet, -3, -3, width + 3, height + 3) == np.pad(strokes.ink, 3)).all()
    frames = find_parts(strokes, sheet).frames
    assert np.isfinite([frames[name] for name in ("x", "y", "ux", "uy")]).all()


def test_a_plot_of_slanted_lines_is_not_taken_for_a_scan():
    canvas, rng = Canvas(900, 900, 2.5), np.random.default_rng(0)
    canvas.draw(
        [
            line(complex(x, y), complex(x, y) + 40 * np.exp(7j * rng.random()))
            for x in range(50, 900, 100)
            for y in range(50, 900, 100)
        ]
    )
    assert make_sheet(vectorize(find_ink(canvas.picture())), find_tone(canvas.picture())).wear <= PLOT_WEAR


def test_the_node_that_fine_cross_hatching_merges_into_is_not_paired():
    skeleton = np.zeros((200, 200), np.uint8)
    skeleton[20:180:3, 8:192] = skeleton[8:192, 20:180:3] = 255
    graph = build_graph(skeleton, 2.0, 0)
    assert graph.degree.max() > MOST_PAIRED and (graph.across[graph.origin == graph.degree.argmax()] == NONE).all()
