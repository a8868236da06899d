import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import symspot
from symspot.demo.canvas import example_of
from symspot.demo.symbols import make_symbol
from tests.planting import agreement, page_with


@pytest.fixture(scope="module")
def client(demo):
    with symspot.connect(demo.index) as client:
        yield client


def test_every_instance_of_the_demo_is_found_in_every_format(demo, client):
    assert (demo.report.drawings, demo.report.skipped) == (4, [])
    for example, count in demo.drawn.items():
        hits = client.search(example)
        assert count - 1 <= len(hits) <= count <= len(client.search(example, near_misses=True))
        assert {hit.drawing for hit in hits} == {path.name for path in demo.archive.iterdir()}
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_an_example_is_a_path_bytes_or_an_array(demo, client):
    forms = str(demo.valve), demo.valve.read_bytes(), np.asarray(Image.open(demo.valve))
    assert len({tuple(hit.box for hit in client.search(form)) for form in forms}) == 1


def test_a_box_on_a_pdf_is_in_points_and_finds_itself(demo, client):
    hit = client.search(demo.valve, under="print.pdf")[0]
    hits = client.search(demo.archive / "print.pdf", page=1, box=np.add(hit.box, [-1, -1, 1, 1]))
    itself = hits[int(agreement(hits, [hit.box]).argmax())]
    assert (itself.drawing, itself.scale) == ("print.pdf", pytest.approx(1, abs=0.02))
    assert itself.box == pytest.approx(hit.box, abs=2)
    assert len({hit.drawing for hit in hits}) == 4


def test_options_only_narrow(demo, client):
    hits, everything = list(client.search(demo.doubted)), list(client.search(demo.doubted, near_misses=True))
    assert everything[: len(hits)] == hits
    assert {hit.accepted for hit in everything[len(hits) :]} == {False}
    hits = list(client.search(demo.valve))
    assert list(client.search(demo.valve, top=3)) == hits[:3]
    assert list(client.search(demo.valve, min_score=0.97)) == [hit for hit in hits if hit.score >= 0.97]
    assert list(client.search(demo.valve, scale=(1, 2))) == [hit for hit in hits if 1 <= hit.scale <= 2]
    assert list(client.search(demo.valve, under="plot.png")) == [hit for hit in hits if hit.drawing == "plot.png"]
    assert hits[0].box in [hit.box for hit in client.search(demo.valve, angles=[hits[0].angle + 180])]
    assert hits[0].box not in [hit.box for hit in client.search(demo.valve, angles=[hits[0].angle + 45])]


@pytest.mark.parametrize(
    "options", [{"top": 0}, {"min_score": 2}, {"scale": (2, 1)}, {"scale": -1}, {"angles": []}, {"under": "plot"}]
)
def test_a_bad_option_is_refused(demo, client, options):
    with pytest.raises(symspot.UsageError):
        client.search(demo.valve, **options)


def test_arrow_has_the_same_hits(demo, client):
    hits = client.search(demo.valve)
    assert hits.to_arrow().to_pylist() == [dataclasses.asdict(hit) | {"box": list(hit.box)} for hit in hits]
    assert hits[:0].to_arrow().schema == hits.to_arrow().schema


def test_threads_may_share_a_client(demo, client):
    with ThreadPoolExecutor(4) as threads:
        assert [list(hits) for hits in threads.map(client.search, [demo.valve] * 8)] == [
            list(client.search(demo.valve))
        ] * 8


def test_spot_gives_the_hits_of_the_index(demo, client):
    assert list(symspot.spot(demo.archive, demo.valve, near_misses=True)) == list(
        client.search(demo.valve, near_misses=True)
    )


def test_the_exhaustive_search_agrees_with_the_index(demo, client):
    exhaustive, indexed = symspot.spot(demo.archive, demo.valve, exhaustive=True), client.search(demo.valve)
    assert len(exhaustive) == len(indexed)
    assert (agreement(exhaustive, [hit.box for hit in indexed]).max(axis=0) > 0.9).all()


def test_the_exhaustive_search_needs_no_whole_part(tmp_path):
    symbol = make_symbol("box", "cross", leads=0)
    page = page_with(symbol, 200)[0].picture()
    page[np.arange(len(page)) % 50 >= 46] = page[:, np.arange(len(page)) % 50 >= 46] = 255
    Image.fromarray(page).save(tmp_path / "torn.png")
    [hit] = symspot.spot(tmp_path / "torn.png", example_of(symbol), exhaustive=True, near_misses=True, top=1)
    assert agreement([hit], [(319, 359, 521, 481)])[0, 0] > 0.85
