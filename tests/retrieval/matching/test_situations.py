"""Situations that people meet on real sheets, each with its right count."""

import cv2
import numpy as np
import pytest

from symspot.demo.canvas import Canvas, example_of, posed
from symspot.demo.symbols import arc, line, make_symbol, polygon
from tests.planting import search
from training.drawing.families import along
from training.drawing.scene import dashes, reproduce

PITCH, COLUMNS, SIZE = 150, 4, 44
PLACES = [complex(PITCH * (0.7 + k % COLUMNS), PITCH * (0.7 + k // COLUMNS)) + k * (0.3 + 0.2j) for k in range(12)]
SHAPE = round(PITCH * (COLUMNS + 0.4)), round(PITCH * 3.4)


def box(wide, tall, filled=False):
    return polygon(*(complex(wide * x, tall * y) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))), filled=filled)


SOCKET = [arc(0, 0.8), line(-0.3 - 0.74j, -0.3 + 1.3j), line(0.3 - 0.74j, 0.3 + 1.3j)]
TRIANGLE = [polygon(-0.9 + 0.7j, 0.9 + 0.7j, -0.9j)]
DIFFUSER = [box(1, 1), box(0.5, 0.5), line(-1 - 1j, 1 + 1j), line(1 - 1j, -1 + 1j)]
FIXTURE = [box(1, 0.5), line(-1 + 0.5j, 1 - 0.5j)]
VALVE = make_symbol("valve")


def planted(symbols, canvas=None, size=SIZE, **style):
    canvas = canvas or Canvas(*SHAPE, 2.2)
    for number, (place, symbol) in enumerate(zip(PLACES, symbols, strict=False)):
        canvas.draw(posed(symbol, place, size, 90 * number), **style)
    return canvas


def places_hit(page, example, **options):
    """Return the number of the place of each hit, or -1."""
    middles = [complex(x0 + x1, y0 + y1) / 2 for x0, y0, x1, y1 in search(page, example, **options).boxes()]
    return sorted(next((k for k, at in enumerate(PLACES) if abs(at - middle) < SIZE / 2), -1) for middle in middles)


def grid(step, slant=1):
    middle, offsets = complex(*SHAPE) / 2, np.arange(-500, 500, step)
    return [line(*middle + way * (np.array([-500, 500]) + 1j * at)) for at in offsets for way in (slant, 1j * slant)]


def furniture(canvas, grey):
    for place in PLACES:
        canvas.draw([*posed([box(1, 0.5)], place + 30 + 12j, 100), arc(place - 25j, 40, 0, 120)], grey=grey)


ALL, EVEN = [*range(12)], [*range(0, 12, 2)]
GROUNDS = {
    "grey furniture": lambda canvas: furniture(canvas, 170),
    "grey hatching": lambda canvas: canvas.draw(grid(12, np.exp(0.25j * np.pi))[::2], 0.6, 150),
    "a pale grid": lambda canvas: canvas.draw(grid(31), 1, 215),
    "a fine black grid": lambda canvas: canvas.draw(grid(57), 0.45),
    "a tint": lambda canvas: canvas.draw(posed([box(1, 2, filled=True)], 100 + 250j, 400), grey=200),
    "trunking": lambda canvas: canvas.draw([line(at - 70 + y, at + 70 + y) for at in PLACES for y in (-5j, 5j)], 0.7),
    "a bold match line": lambda canvas: canvas.draw([line(PLACES[4] - 90 + 8j, PLACES[7] + 90 + 8j)], 2.2),
    "a revision cloud": lambda canvas: canvas.draw([arc(PLACES[0] + 26 * k, 13, 180, 360) for k in range(-2, 20)]),
}


@pytest.mark.parametrize("ground", GROUNDS)
def test_what_lies_under_or_across_symbols_loses_none(ground):
    GROUNDS[ground](canvas := Canvas(*SHAPE, 2.2))
    page, example = planted(12 * [SOCKET], canvas).picture(), example_of(SOCKET, SIZE, 2.2)
    assert places_hit(page, example, near_misses=True) == ALL
    assert len(search(page, example)) >= len(ALL) - (ground in ("a fine black grid", "a revision cloud"))


def test_symbols_on_a_halftone_are_found():
    canvas = Canvas(*SHAPE, 3)
    canvas.draw(posed([box(1, 2, filled=True)], 100 + 250j, 400), grey=205)
    page = reproduce(planted(12 * [SOCKET], canvas, 60).picture(), "halftone", np.random.default_rng(0))
    assert places_hit(page, example_of(SOCKET, 60, 3)) == ALL


def test_pale_symbols_on_a_dark_ground_are_found():
    assert places_hit(255 - planted(12 * [SOCKET], grey=90).picture(), example_of(SOCKET)) == ALL


@pytest.mark.parametrize(("zoom", "pen"), [(0.5, 0.9), (3, 3.5)])
def test_hairlines_at_a_low_resolution_and_bold_lines_at_a_high_one_give_the_same_hits(zoom, pen):
    page = planted(12 * [VALVE], Canvas(*SHAPE, pen / min(zoom, 1))).picture()
    page = cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    page = reproduce(page, "photocopy", np.random.default_rng(0)) if zoom > 1 else page
    assert len(search(page, example_of(VALVE))) == 12


def test_an_example_from_a_detail_with_the_same_pen_finds_the_plan_s_symbols():
    assert places_hit(planted(12 * [SOCKET]).picture(), example_of(SOCKET, 12 * SIZE, 2.2)) == ALL


TWINS = {
    "a box round it": (TRIANGLE, [*TRIANGLE, box(1.1, 1.1)]),
    "two more strokes": (SOCKET, [*SOCKET, line(-0.74 - 0.3j, 0.74 - 0.3j), line(-0.74 + 0.3j, 0.74 + 0.3j)]),
    "a filled band": (SOCKET, [*SOCKET, box(0.3, 0.74, filled=True)]),
    "louvres": (
        [box(1, 0.6), box(0.8, 0.4)],
        [box(1, 0.6), box(0.8, 0.4), *(line(x - 0.4j, x + 0.4j) for x in (-0.4, 0, 0.4))],
    ),
    "another length": ([box(1, 0.3), line(-1, 1)], [box(0.55, 0.3), line(-0.55, 0.55)]),
    "a ring": (VALVE, make_symbol("valve", "ring")),
    "a fill": (VALVE, make_symbol("valve", "solid")),
}


@pytest.mark.parametrize("difference", TWINS)
@pytest.mark.parametrize("which", [0, 1])
def test_a_twin_is_no_hit(difference, which):
    page = planted(6 * TWINS[difference]).picture()
    example = example_of(TWINS[difference][which], SIZE, 2.2)
    lettering = "same" if difference == "louvres" else "any"  # a few bold ones pass for the letters III
    assert places_hit(page, example, lettering=lettering) == ALL[which::2]


def test_a_dashed_symbol_is_not_the_solid_one():
    dashed = [line(*points) for stroke in DIFFUSER for points in dashes(along([stroke.points], 0.05), 0.25)]
    assert places_hit(planted(6 * [DIFFUSER, dashed], size=60).picture(), example_of(DIFFUSER)) == EVEN


def test_fixtures_that_share_their_ends_are_each_one_hit():
    canvas = Canvas(*SHAPE, 2.2)
    for number in range(7):
        canvas.draw(posed(FIXTURE, 90 + 80 * number + 200j, 80))
    assert len(search(canvas.picture(), example_of(FIXTURE, 80, 2.2))) == 7


def test_tiny_symbols_are_found_among_round_letters():
    cleanout = [arc(0, 1), line(-0.7 - 0.7j, 0.7 + 0.7j), line(0.7 - 0.7j, -0.7 + 0.7j)]
    canvas = planted(12 * [cleanout], Canvas(*SHAPE, 1.3), 15)
    for place in PLACES:
        canvas.write("GOOD 808 CO", place - 60 + 50j, 14)
    assert places_hit(canvas.picture(), example_of(cleanout, 15, 1.3)) == ALL


def test_symbols_on_walls_with_labels_and_wires_are_found_from_any_of_them():
    canvas = Canvas(*SHAPE, 2)
    for number, place in enumerate(PLACES):
        canvas.draw(posed(SOCKET, place, 36))
        canvas.draw([line(place - 75 + 25j, place + 75 + 25j), line(place - 75 + 34j, place + 75 + 34j)], 1.5)
        canvas.draw([arc(place + 40 - 8j, 27, 185, 300)][: number % 2], 0.7)
        canvas.write(f"A-{number}", place - 55 - 16j, 11)
    for place in PLACES[:2]:
        corners = place.real - 21, place.imag - 20, place.real + 20, place.imag + 31
        assert places_hit(canvas.picture(), canvas.picture(), box=corners) == ALL


def test_a_box_with_leads_labels_and_pin_numbers_finds_the_symbols_that_have_others():
    canvas, plates = Canvas(*SHAPE, 2.2), [line(-0.35 - 1j, -0.35 + 1j), line(0.35 - 1j, 0.35 + 1j)]
    for number, place in enumerate(PLACES):
        canvas.draw(posed(plates, place, SIZE))
        canvas.draw([line(place + 8 * side, place + 70 * side) for side in (-1, 1)])
        canvas.write(f"C{7 * number}", place + (14 - 12j if number % 2 else -50 + 26j), 13)
        canvas.write(str(number % 3 + 1), place - 30 - 6j, 11)
    x, y = PLACES[0].real, PLACES[0].imag
    assert places_hit(canvas.picture(), canvas.picture(), box=(x - 54, y - 30, x + 48, y + 32)) == ALL


@pytest.mark.parametrize("margin", [2, 5, 12])
def test_a_valve_boxed_on_a_thick_pipe_finds_those_on_thin_ones(margin):
    body, canvas = make_symbol("valve", leads=0), Canvas(*SHAPE, 1.5)
    for number, place in enumerate(PLACES):
        canvas.draw(posed(body, place, 28))
        canvas.draw([line(place + 14 * side, place + 75 * side) for side in (-1, 1)], 1 if number % 2 else 2.6)
    x, y = PLACES[0].real, PLACES[0].imag
    corners = x - 14 - margin, y - 9 - margin, x + 14 + margin, y + 9 + margin
    assert places_hit(canvas.picture(), canvas.picture(), box=corners) == ALL


@pytest.mark.parametrize(("own", "others"), [("S", "HJT"), ("PT", ["FT", "LC", "TI"]), ("", "A27")])
def test_lettering_is_any_unless_it_is_to_be_the_same(own, others):
    canvas = planted(12 * [[polygon(*arc(0, 1).points[0] * np.exp(1j * np.pi / 3 * np.arange(6)))]], size=64)
    for number, place in enumerate(PLACES):
        text = others[number // 2 % 3] if number % 2 else own
        canvas.write(text, place + complex(-7.5 * len(text), 9), 18)
    page, corners = canvas.picture(), (66, 70, 144, 140)
    assert places_hit(page, page, box=corners) == ALL
    assert "--lettering same" in search(page, page, box=corners).warnings[-1]
    assert places_hit(page, page, box=corners, lettering="same") == EVEN


def test_a_bare_word_is_a_symbol():
    canvas = Canvas(*SHAPE, 2)
    for number, place in enumerate(PLACES):
        canvas.write(("FD", "FE", "FD", "CO")[number % 4], place - 16 + 9j, 20)
    assert places_hit(canvas.picture(), canvas.picture(), box=(82, 88, 130, 120)) == EVEN


@pytest.mark.parametrize(("own", "other"), [((0, 0, 0), (150, 150, 150)), ((220, 0, 0), (0, 0, 220))])
def test_colour_is_any_unless_it_is_to_be_the_same(own, other):
    def inked(grey, colour):
        return np.rint(255 - (255 - grey[..., None]) / 255 * np.subtract(255, colour)).astype(np.uint8)

    page = np.minimum(
        inked(planted(6 * [SOCKET, []]).picture(), own), inked(planted(6 * [[], SOCKET]).picture(), other)
    )
    example = inked(example_of(SOCKET, SIZE, 2.2), own)
    assert places_hit(page, example) == ALL
    assert "--colour same" in search(page, example).warnings[-1]
    assert places_hit(page, example, colour="same") == EVEN


def test_a_counter_example_takes_the_places_that_it_fits_better():
    switched = [*SOCKET, line(2.2 - 0.8j, 1.7 - 0.8j, 2.2 + 0.8j, 1.7 + 0.8j), arc(2.9, 0.35)]
    page, example = planted(6 * [SOCKET, switched], size=36).picture(), example_of(SOCKET)
    assert places_hit(page, example) == ALL
    assert places_hit(page, example, unlike=[example_of(switched)]) == EVEN
