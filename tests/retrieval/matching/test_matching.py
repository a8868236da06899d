"""Plant a symbol, and recover it. Each test is a kind of loss that must not come back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval import search as query
from retrieval.options import Options
from retrieval.symbol import load_symbol
from symspot.demo.canvas import Canvas, box_of, example_of, posed
from symspot.demo.damage import grey_scan, one_bit_scan
from symspot.demo.pages import Style, draw_page
from symspot.demo.symbols import OUTLINES, arc, line, make_symbol, polygon
from tests.planting import agreement, page_with, search, shard_of, tally

HOOKED = make_symbol("triangle", "hook")
VALVE = make_symbol("valve")


def assert_found(canvas, placed, example, least=0.8):
    hits = search(canvas.picture(), example)
    assert len(hits) == 1
    assert agreement(hits, [box_of(placed, canvas.pen)])[0, 0] > least
    return hits[0]


@given(st.integers(0, 359), st.integers(35, 200), st.booleans())
def test_the_pose_is_recovered(angle, size, mirrored):
    hit = assert_found(*page_with(HOOKED, size, angle=angle, mirrored=mirrored), example_of(HOOKED, 60))
    # The page's mirror swaps top and bottom, which is the hit's left-right mirror and a half turn.
    assert abs((hit.angle + angle + 180 * mirrored + 180) % 360 - 180) < 3
    assert (hit.mirrored, hit.scale) == (mirrored, pytest.approx(size / 60, rel=0.05))


def test_a_symmetric_symbol_is_told_in_its_plainest_pose():
    hit = assert_found(*page_with(VALVE, angle=180, mirrored=True), example_of(VALVE))
    assert not hit.mirrored
    assert min(hit.angle, 360 - hit.angle) < 1


@pytest.mark.parametrize(("size", "pen"), [(24, 2), (60, 6), (300, 2), (900, 12)])
def test_the_size_and_pen_of_the_example_do_not_matter(size, pen):
    assert_found(*page_with(VALVE, 50, angle=30), example_of(VALVE, size, pen))


def test_a_plain_symbol_is_found_at_the_smallest_sizes():
    symbol = make_symbol("triangle", leads=1)
    assert_found(*page_with(symbol, 13, pen=1.5), example_of(symbol), least=0.6)


@pytest.mark.parametrize("stretch", [0.85, 1.18])
def test_a_stretched_copy_is_found(stretch):
    assert_found(*page_with(VALVE, angle=90, stretch=stretch), example_of(VALVE))


def test_lines_and_lettering_across_a_symbol_are_tolerated():
    canvas, placed = page_with(VALVE, 120)
    canvas.draw([line(20 + 200j, 500 + 290j), line(290 + 20j, 310 + 500j)], 0.8)
    canvas.write("V12", 205 + 255j, 14)
    assert_found(canvas, placed, example_of(VALVE))


def test_a_symbol_fused_with_a_wall_is_found():
    table = make_symbol("box", "cross", leads=0)
    canvas, placed = page_with(table, 120, pen=3)
    canvas.draw(
        [
            polygon(20 + 190j, 500 + 190j, 500 + 224j, 20 + 224j, filled=True),
            line(20 + 450j, 500 + 450j),
            line(30 + 300j, 30 + 440j),
        ]
    )
    assert_found(canvas, placed, example_of(table))


@pytest.mark.parametrize(
    ("outline", "marks"),
    [
        ("valve", ("plain", "dot", "ring", "solid")),
        ("circle", ("head_in", "cross", "solid")),
    ],
)
def test_twins_are_told_apart_both_ways(outline, marks):
    symbols = [(mark, make_symbol(outline, mark)) for mark in marks]
    page, instances = draw_page(2 * symbols, Style(sizes=(45, 70), crossings=0), np.random.default_rng(1))
    assert [tally(search(page, example_of(symbol)), instances, mark) for mark, symbol in symbols] == [(2, 0)] * len(
        marks
    )


@pytest.mark.parametrize(
    ("outline", "marks"), [("triangle", ("plain", "hook", "knob")), ("circle", ("head_in", "head_out"))]
)
def test_the_finest_twins_rank_lower_and_are_told_apart_by_counter_examples(outline, marks):
    symbols = [(mark, make_symbol(outline, mark)) for mark in marks]
    page, instances = draw_page(2 * symbols, Style(sizes=(45, 70), crossings=0), np.random.default_rng(1))
    for mark, symbol in symbols:
        others = [example_of(other) for name, other in symbols if name != mark]
        assert tally(search(page, example_of(symbol), unlike=others), instances, mark) == (2, 0)
        assert tally(search(page, example_of(symbol))[:1], instances, mark) == (1, 0)


@pytest.mark.parametrize("damage", [grey_scan, one_bit_scan])
def test_every_outline_is_found_on_a_scan_and_nothing_else(damage):
    rng, symbols = np.random.default_rng(2), [(name, make_symbol(name)) for name in OUTLINES]
    page, instances = draw_page(3 * symbols, Style(sizes=(35, 70), pen=1.8, crossings=0.15), rng)
    page = damage(page, rng)
    found, wrong = np.sum(
        [tally(search(page, example_of(symbol)), instances, name) for name, symbol in symbols], axis=0
    )
    assert found >= 28
    assert wrong <= 3


def test_text_a_grid_and_hatching_hold_no_symbol():
    canvas = Canvas(700, 700, 2)
    canvas.draw([line(complex(x, 10), complex(x, 300)) for x in (*range(10, 330, 40), *range(380, 690, 7))])
    canvas.draw(
        [line(complex(10, y), complex(330, y)) for y in range(10, 300, 24)]
        + [line(complex(380, y), complex(690, y)) for y in range(10, 300, 7)]
    )
    for row in range(10):
        canvas.write("QUICK BROWN FOX 0123456789 jumps over DOG", complex(10, 350 + 32 * row), 14 + row)
    for outline in OUTLINES:
        assert len(search(canvas.picture(), example_of(make_symbol(outline)))) == 0, outline


def test_symbols_side_by_side_are_each_one_hit():
    lamp, canvas = [arc(0, 1), line(-0.7 - 0.7j, 0.7 + 0.7j), line(0.7 - 0.7j, -0.7 + 0.7j)], Canvas(300, 80, 2)
    for x in range(40, 260, 44):
        canvas.draw(posed(lamp, x + 40j, 30))
    assert len(search(canvas.picture(), example_of(lamp))) == 5


def test_a_boxed_example_may_have_wires_a_line_through_it_and_scraps():
    canvas = Canvas(600, 300, 2.5)
    boxed, other = posed(VALVE, 150 + 150j, 70), posed(VALVE, 450 + 150j, 60, angle=40)
    canvas.draw(
        [*boxed, *other, line(60 + 150j, 100 + 150j), line(200 + 150j, 260 + 150j), line(120 + 40j, 150 + 260j)]
    )
    canvas.write("HV-101", 150 + 122j, 14)
    hits = search(canvas.picture(), canvas.picture(), box=(100, 116, 200, 184))
    assert len(hits) == 2
    assert agreement(hits, [box_of(other, 2.5)]).max() > 0.7


def test_asking_for_near_misses_changes_no_accepted_hit():
    symbols = 6 * [("valve", VALVE), ("hooked", HOOKED)]
    page, _ = draw_page(symbols, Style(stretch=0.35, overprints=0.3), np.random.default_rng(4))
    hits, with_near_misses = search(page, example_of(VALVE)), search(page, example_of(VALVE), near_misses=True)
    assert [hit for hit in with_near_misses if hit.accepted] == list(hits) != list(with_near_misses)


def test_top_stops_early_with_hits_that_are_as_good(monkeypatch):
    rng = np.random.default_rng(5)
    shards = [shard_of(draw_page(3 * [("valve", VALVE)], Style(crossings=0), rng)[0]) for _ in range(8)]
    monkeypatch.setattr(query, "FIRST_PAGES", 1)
    searched = []

    def spread(function, some):
        searched.extend(some)
        return map(function, some)

    best = [hit.score for hit in query.answer(load_symbol(example_of(VALVE)), shards, Options())]
    for top, all_searched in ((2, False), (30, True)):
        searched.clear()
        scores = [hit.score for hit in query.answer(load_symbol(example_of(VALVE)), shards, Options(top=top), spread)]
        assert scores == pytest.approx(best[:top], abs=0.02)
        assert (len(searched) == len(shards)) == all_searched


def test_square_ends_of_leads_are_as_good_as_round_ones():
    canvas, placed = page_with(VALVE, size=170, pen=7)
    page, (left, _, right, _) = canvas.picture(), box_of(placed, 0)
    page[:, : round(left)] = page[:, round(right) :] = 255
    [hit] = search(page, example_of(VALVE, size=170, pen=7))
    assert hit.score > 0.95


def test_one_bubble_finds_all_bubbles():
    canvas = Canvas(500, 160, 2)
    for x, tag in ((100, "PI"), (250, "FT207"), (400, "LC 8")):
        canvas.draw([arc(x + 80j, 42), line(x - 42 + 80j, x + 42 + 80j)])
        canvas.write(tag, x - 24 + 72j, 12)
    hits = search(canvas.picture(), canvas.picture(), box=(50, 30, 150, 130))
    assert len(hits) == 3
