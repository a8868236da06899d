import ezdxf
import numpy as np
import pytest

import symspot
from benchmarks.sketches import FRAMES, PEN, WRITERS, Sketch, dxf_bytes, grid_of_symbols
from indexer.errors import ExampleError
from symspot.demo.canvas import box_of, posed
from symspot.demo.symbols import make_symbol
from tests.planting import agreement

SHEET = grid_of_symbols(4, 3)
VALVES = np.array([box_of(symbol, PEN) for symbol in SHEET.symbols[::2]])
ALONE = Sketch(200, 120, [posed(make_symbol("valve"), 100 + 60j, 70)], [])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    (folder / "archive").mkdir()
    for form, write in WRITERS.items():
        (folder / "archive" / f"sheet.{form}").write_bytes(write(SHEET))
    symspot.build(folder / "archive", folder / "index", workers=1)
    with symspot.connect(folder / "index") as client:
        yield client


def check_valves(hits, zoom):
    for form, frame in FRAMES.items():
        here = [hit for hit in hits if hit.drawing == f"sheet.{form}"]
        assert len(here) == len(VALVES), form
        assert (agreement(here, frame.to_units(VALVES)).max(axis=0) > 0.85).all(), form
        assert [hit.scale for hit in here] == pytest.approx([zoom / frame.zoom_x] * len(here), rel=0.08)
        turns = np.sort([(hit.angle + 90) % 180 - 90 for hit in here])
        leads = [np.diff(next(figure for figure in symbol if figure.lead).points)[0] for symbol in SHEET.symbols[::2]]
        assert turns == pytest.approx(np.sort((90 - np.angle(leads, deg=True)) % 180 - 90), abs=2)


@pytest.mark.parametrize("form", WRITERS)
def test_an_example_in_any_format_finds_its_symbol_in_every_other(client, form):
    check_valves(client.search(WRITERS[form](ALONE)), FRAMES[form].zoom_x)


@pytest.mark.parametrize("form", WRITERS)
def test_a_box_in_the_files_own_units_is_an_example(client, form):
    box = FRAMES[form].to_units(VALVES[0] + [-6, -6, 6, 6])
    hits = client.search(WRITERS[form](SHEET), box=tuple(box))
    assert len(hits) == len(FRAMES) * len(VALVES)


@pytest.mark.parametrize("columns", [1, 2])
def test_a_dxf_of_next_to_nothing_is_searched_too(columns, tmp_path):
    (tmp_path / "sparse.dxf").write_bytes(WRITERS["dxf"](grid_of_symbols(columns, 1)))
    assert [hit.text for hit in symspot.spot(tmp_path / "sparse.dxf", WRITERS["png"](ALONE))] == [["S2"]]


def test_a_blocks_name_is_an_example(client, tmp_path):
    document = ezdxf.new()
    block = document.blocks.new("Gate valve")
    for figure in ALONE.symbols[0]:
        block.add_lwpolyline([(z.real, z.imag) for z in figure.points])
    block.add_attdef("TAG", (100, 100))
    document.modelspace().add_circle((0, 0), 500)
    (tmp_path / "legend.DXF").write_bytes(dxf_bytes(document))
    hits = client.search(f"{tmp_path}/legend.DXF#gate VALVE")
    assert hits.query == "legend.DXF#gate VALVE"
    check_valves(hits, 1)
    with pytest.raises(ExampleError, match="no block 'pump'; it has Gate valve"):
        client.search(f"{tmp_path}/legend.DXF#pump")


@pytest.mark.parametrize("form", ["pdf", "svg", "dxf"])
def test_hits_are_filtered_and_grouped_by_their_tags(client, form):
    example, under = WRITERS["png"](ALONE), f"sheet.{form}"
    assert client.search(example, under=under).by_text() == {"S1": 4, "S2": 2}
    hits = client.search(example, under=under, text="s[2-9]", top=2)
    assert ([hit.text for hit in hits], hits.warnings) == ([["S2"]] * 2, [])


def test_asking_for_text_on_pages_without_any_says_how_to_get_it(client):
    hits = client.search(WRITERS["png"](ALONE), text="S*")
    assert len(hits) == 3 * len(VALVES)
    [warning] = hits.warnings
    assert "sheet.png" in warning and "--ocr" in warning


def test_a_regular_expression_is_not_silently_a_pattern_that_matches_nothing(client):
    [warning] = client.search(WRITERS["png"](ALONE), under="sheet.svg", text=r"S\d+").warnings
    assert "wildcards" in warning
