import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import ExampleError, UsageError
from retrieval.query.example import load_example
from retrieval.query.working import crop_example
from symspot.demo.canvas import Canvas, box_of, example_of
from symspot.demo.symbols import OUTLINES, arc, line, make_symbol, polygon
from tests.planting import page_with, search

VALVE = example_of(make_symbol("valve"))


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.full((40, 40), 255, np.uint8), "blank"),
        (np.zeros((40, 40), np.uint8), "blank"),
        (np.pad(np.zeros((4, 5), np.uint8), 10, constant_values=255), "only 5 x 4 pixels"),
        (np.zeros(40, np.uint8), "not a picture"),
        (np.tile(VALVE, (60, 40)), "whole drawing"),
    ],
)
def test_an_example_that_cannot_be_searched_for_says_why(pixels, message):
    with pytest.raises(ExampleError, match=message):
        load_example(pixels)


@pytest.mark.parametrize(
    ("box", "error"), [((50, 10, 20, 40), UsageError), ((1, 2, 3), UsageError), ((500, 500, 600, 600), ExampleError)]
)
def test_a_bad_box_is_refused(box, error):
    with pytest.raises(error, match="box"):
        load_example(VALVE, box=box)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (example_of([line(-1, 1)]), "just a line"),
        (example_of([line(-1, 1, 1 + 2j)]), "just a line, corner"),
        (example_of([arc(0, 1)]), "or circle"),
        (example_of(make_symbol("triangle", leads=0), 13, 1.5), "pixels across"),
        (example_of(make_symbol("diamond", height=1), 100)[:, :115], "cut through"),
    ],
)
def test_a_poor_example_gets_a_warning(pixels, message):
    [warning] = load_example(pixels).warnings
    assert message in warning


def test_a_large_sheet_is_no_example_though_its_details_would_merge():
    sheet = np.full((6000, 6000), 255, np.uint8)
    sheet[:600, :600][np.add.outer(np.arange(600) % 30 > 10, np.arange(600) % 30 > 10) == 0] = 0
    sheet[-4:] = sheet[:, -4:] = 0
    with pytest.raises(ExampleError, match="whole drawing"):
        load_example(sheet)


def test_ringing_lighter_than_the_paper_does_not_make_the_paper_a_tint():
    scan = np.rint(VALVE * 0.8).astype(np.uint8)
    scan[::4, ::4] += 20
    assert np.mean(crop_example(scan).tone[:4] == 0) == 1


def test_a_plain_example_is_still_answered():
    assert len(search(page_with([arc(0, 1)])[0].picture(), example_of([arc(0, 1)]))) == 1


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("margin", [0, 10])
def test_a_good_example_gets_no_warning_and_finds_its_symbol(outline, margin):
    symbol = make_symbol(outline)
    canvas, placed = page_with(symbol)
    hits = search(canvas.picture(), example_of(symbol, margin=margin))
    assert len(hits) == 1 or outline == "arrow"  # whose tip is a smaller arrow
    assert hits[0].box == pytest.approx(box_of(placed, canvas.pen), abs=3)
    assert hits.warnings == []


@pytest.mark.parametrize(
    "form",
    [
        lambda grey: grey / 255,
        lambda grey: grey < 128,
        lambda grey: np.dstack([grey] * 3),
        lambda grey: grey.T,
        lambda grey: 255 - grey,
    ],
)
def test_arrays_of_any_kind_are_examples(form):
    assert len(search(page_with(make_symbol("valve"))[0].picture(), form(VALVE))) == 1


@given(st.integers(0, 10_000))
def test_any_scribble_is_an_example_or_is_refused(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(6, 150, 2)
    canvas = Canvas(width, height, rng.uniform(1, 5))
    for _ in range(rng.integers(1, 6)):
        points = rng.uniform(-0.2, 1.2, (rng.integers(2, 5), 2)) @ [width, 1j * height]
        canvas.draw([polygon(*points, filled=True) if rng.random() < 0.25 else line(*points)])
    try:
        hits = search(np.pad(canvas.picture(), 30, constant_values=255), canvas.picture(), near_misses=True)
    except ExampleError as error:
        assert "; " in str(error)  # it says what to do
    else:
        assert all(0 < hit.score <= 1 and np.isfinite(hit.box).all() for hit in hits)
