"""Hits that arrive as they are found."""

import shutil

import pytest
from playwright.sync_api import expect

import symspot
from indexer.pipeline import packing
from retrieval import snapshot
from tests.archives import draw_many
from tests.services import wait_until
from tests.serving import browser_page, node_of, paste

PAGES = 5


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batches")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("SHARD_DRAWINGS", 1), ("MOST_SMALL", PAGES)):
            patch.setattr(packing, name, value)
        patch.setattr(snapshot, "FIRST_BATCH", 2)
        assert symspot.build(draw_many(folder / "archive", PAGES), folder / "index", workers=1).shards == PAGES
        yield folder / "index"


@pytest.fixture(scope="module")
def url(index):
    with node_of(index) as url:
        yield url


def test_the_batches_hold_the_hits_of_a_search(demo, index, url):
    for location in (index, url):
        with symspot.connect(location) as client:
            batches = [*client.stream(demo.valve)]
            assert [(len(one.hits), one.searched, one.pages) for one in batches] == [(2, 2, 5), (2, 4, 5), (1, 5, 5)]
            assert sorted((hit.drawing, hit.box) for one in batches for hit in one.hits) == sorted(
                (hit.drawing, hit.box) for hit in client.search(demo.valve)
            )
            assert [(len(one.hits), one.pages) for one in client.stream(demo.valve, under="03.png")] == [(1, 1)]
            with pytest.raises(symspot.UsageError, match="top"):
                next(client.stream(demo.valve, top=3))


def test_batches_keep_to_one_commit(demo, index, tmp_path):
    copy = shutil.copytree(index, tmp_path / "index")
    with node_of(copy) as url, symspot.connect(url) as client:
        first = next(batches := client.stream(demo.valve))
        symspot.build(index.parent / "archive" / "00.png", copy, workers=1)
        wait_until(lambda: client.info()["commit"] == 2)
        assert len(first.hits) + sum(len(batch.hits) for batch in batches) == PAGES


def test_the_page_shows_the_first_hits_and_says_that_more_will_come(demo, url):
    def hold_the_second(route):
        held.append(route)
        if len(held) != 2:
            route.continue_()

    held = []
    with browser_page(url) as page:
        page.route("**/count?*", hold_the_second)
        expect(page.get_by_text("Count symbols")).to_be_visible()
        paste(page, "valve.png", demo.valve.read_bytes())
        expect(page.get_by_text("2 of 5 pages are searched")).to_be_visible(timeout=30_000)
        expect(page.locator(".crop")).to_have_count(2)
        held[1].continue_()
        expect(page.locator(".crop")).to_have_count(PAGES)
        expect(page.get_by_text("pages are searched")).to_have_count(0)
