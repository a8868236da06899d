import csv
import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import symspot
from tests.serving import browser_page, drag, exported, node_of, on_screen, paste

HOSTILE = "<img src=x onerror=alert(1)> & #1 é.png"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "archive").mkdir()
    shutil.copy(demo.archive / "print.pdf", folder / "archive" / "1.pdf")
    shutil.copy(demo.archive / "plot.png", folder / "archive" / HOSTILE)
    symspot.build(folder / "archive", folder / "index", workers=1)
    with node_of(folder / "index") as url, symspot.connect(folder / "index") as client, browser_page(url) as page:
        yield url, client, page


@pytest.fixture
def page(site):
    url, _, page = site
    page.goto(url)
    expect(page.get_by_text("Count symbols")).to_be_visible()
    return page


def test_box_search_review_and_export(demo, site, page, tmp_path):
    _, client, _ = site
    hits = client.search(demo.valve, under="1.pdf")
    facts, box = hits.pages.facts("1.pdf", 1), hits.pages.to_pixels("1.pdf", 1, np.add(hits[0].box, [-2, -2, 2, 2]))
    drag(page, *on_screen(page, box, (facts.width, facts.height)))
    total = page.locator(".total")
    expect(total).to_have_text("4 hits on 2 pages")
    expect(page.locator(".list button")).to_have_text(["1.pdf2", HOSTILE + "2"])

    page.locator(".crop").first.click()
    for key in "rru":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    expect(total).to_have_text("3 hits on 2 pages")
    page.get_by_label("Name", exact=True).fill("=valve")
    with exported(page, "Hits (CSV)").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["query"] for row in rows] == ["'=valve"] * 3
    assert exported(page, "Marked-up sheets").read_bytes().startswith(b"%PDF")
    [again] = client.count(shutil.copy(exported(page, "The whole take-off"), tmp_path / "a.takeoff")).hits
    assert again.boxes()[:, 0].tolist() == [float(row["x0"]) for row in rows]
    assert next(hit.scale for hit in again if hit.drawing == "1.pdf") == pytest.approx(
        1, abs=0.5
    )  # in points, as boxed


def test_a_pasted_picture_is_searched_and_erased(demo, page):
    paste(page, "valve.png", demo.valve.read_bytes())
    expect(page.locator(".total")).to_have_text("4 hits on 2 pages")
    assert json.loads(exported(page, "COCO").read_text())["categories"] == [{"id": 1, "name": "valve"}]
    frame = page.locator(".eraser").bounding_box()
    page.mouse.move(frame["x"] + 1, frame["y"] + 1)
    page.mouse.down()
    for x in range(0, round(frame["width"]) + 5, 5):
        page.mouse.move(frame["x"] + x, frame["y"] + frame["height"] * (x % 10 == 0))
    page.mouse.up()
    expect(page.locator(".notices")).to_contain_text("this is the last one: valve.png: it is blank")
    page.get_by_label("Bring back what was erased").click()
    expect(page.locator(".notices")).to_be_hidden()
    expect(page.locator(".total")).to_have_text("4 hits on 2 pages")


def test_failures_say_what_to_do(site, page):
    paste(page, HOSTILE, b"")
    expect(page.locator("#banner")).to_contain_text(f"{HOSTILE}: the file is empty")
    page.goto(site[0] + "#takeoff/nosuchone")
    expect(page.locator("#banner")).to_contain_text("no take-off of that link")
    page.goto(site[0] + "#search?%7B%22exa")
    expect(page.locator("#banner")).to_contain_text("This link is damaged")


def test_ten_thousand_hits_make_only_the_crops_in_sight(demo, page):
    def multiply(route):
        tally = route.fetch().json()
        items = [tally["items"][0] | {"id": f"{n}", "decision": f"{n}", "word": f"S{n % 2}"} for n in range(10_000)]
        route.fulfill(json=tally | {"items": items})

    page.route("**/takeoffs/*/count?*", multiply, times=1)
    paste(page, "valve.png", demo.valve.read_bytes())
    expect(page.locator(".total")).to_have_text("10,000 hits on 1 page")
    expect(page.locator(".groups .chip")).to_have_text(["S0 × 5000", "S1 × 5000"])  # noqa: RUF001
    page.locator(".crops").evaluate("(crops) => { crops.scrollTop = crops.scrollHeight; }")
    expect(page.locator(".crop").last).to_be_in_viewport()
    assert page.locator(".crop").count() < 100
