import base64
import csv
import json
import shutil
from urllib.parse import unquote

import numpy as np
import pytest
from playwright.sync_api import expect

import symspot
from retrieval.uploads import Region
from tests.serving import browser_page, node_of

HOSTILE = "<img src=x onerror=alert(1)> & #1 é.png"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "archive").mkdir()
    shutil.copy(demo.archive / "print.pdf", folder / "archive" / "1.pdf")
    shutil.copy(demo.archive / "plot.png", folder / "archive" / HOSTILE)
    symspot.build(folder / "archive", folder / "index", workers=1)
    with node_of(folder / "index") as url, symspot.connect(url) as client, browser_page(url) as page:
        yield url, client, page


@pytest.fixture
def page(site):
    url, _, page = site
    page.evaluate("localStorage.clear()")
    page.goto(url)
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    return page


def drag(page, x0, y0, x1, y1):
    page.mouse.move(x0, y0)
    page.mouse.down()
    page.mouse.move(x1, y1, steps=3)
    page.mouse.up()


def drag_round(page, box):
    """Box something on the first page, which is shown whole."""
    facts = page.evaluate("import('./web/frame.js').then((f) => f.call('page_facts', {drawing: '1.pdf', page: 1}))")
    frame, size = page.locator(".map").bounding_box(), np.array([facts["width"], facts["height"]])
    corner, room = np.array([frame["x"], frame["y"]]), np.array([frame["width"], frame["height"]])
    on_screen = corner + room / 2 + (np.reshape(box, (2, 2)) * facts["zoom"] - size / 2) * min((room - 24) / size)
    drag(page, *on_screen.ravel().tolist())


def exported(page, label):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def paste(page, name, content):
    page.evaluate(
        """([name, content]) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
            document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        }""",
        [name, base64.b64encode(content).decode()],
    )


def test_box_search_review_and_export(demo, site, page):
    _, client, _ = site
    drag_round(page, np.add(client.search(demo.valve, under="1.pdf")[0].box, [-2, -2, 2, 2]))
    total = page.locator(".total")
    expect(total).to_have_text("4 hits on 2 pages")
    expect(page.locator(".list button")).to_have_text(["1.pdf2", HOSTILE + "2"])

    page.locator(".crop").first.click()
    page.keyboard.press("r")
    expect(total).to_have_text("3 hits on 2 pages")
    page.keyboard.press("r")
    page.keyboard.press("u")
    page.locator(".link").click()
    page.keyboard.press("a")
    expect(page.locator(".progress")).to_contain_text("You accepted 1, rejected 1")
    page.get_by_label("Name", exact=True).fill("=valve")
    with exported(page, "Hits (CSV)").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["query"], float(row["score"]) >= 0.75) for row in rows] == [("'=valve", True)] * 3 + [
        ("'=valve", False)
    ]
    assert exported(page, "Marked-up sheets").read_bytes().startswith(b"%PDF")
    saved = exported(page, "Save decisions")
    hits = client.search(Region(**json.loads(unquote(page.url.partition("?")[2]))["example"]), near_misses=True)
    assert hits.review(saved).accepted().boxes()[:, 0].tolist() == [float(row["x0"]) for row in rows]

    page.get_by_label("Threshold").fill("1")
    expect(total).to_have_text("1 hit on 1 page")
    page.reload()
    expect(page.locator(".progress")).to_contain_text("You accepted 1, rejected 1")
    expect(total).to_have_text("1 hit on 1 page")


def test_a_pasted_picture_is_searched_erased_and_shared(demo, site, page):
    paste(page, "valve.png", demo.valve.read_bytes())
    expect(page.locator(".total")).to_have_text("4 hits on 2 pages")
    assert json.loads(exported(page, "COCO").read_text())["categories"] == [{"id": 1, "name": "valve.png"}]
    frame, link = page.locator(".eraser").bounding_box(), page.url
    for share in (0.3, 0.35, 0.4):
        x = frame["x"] + share * frame["width"]
        drag(page, x, frame["y"] + 1, x, frame["y"] + frame["height"])
    expect(page.locator(".total")).to_have_text("No hits")
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".total")).to_have_text("4 hits on 2 pages")


def test_failures_say_what_to_do(site, page):
    paste(page, HOSTILE, b"")
    expect(page.locator(".failure")).to_have_text(f"{HOSTILE}: the file is empty")
    page.route("**/api/search", lambda route: route.abort(), times=1)
    page.get_by_text("Try again").click()
    expect(page.locator(".failure")).to_contain_text("Check that “symspot serve” is running")
    page.goto(site[0] + "#search?%7B%22exa")
    expect(page.locator("#banner")).to_contain_text("This link is damaged")


def test_ten_thousand_hits_make_only_the_crops_in_sight(demo, site, page):
    hit = vars(site[1].search(demo.valve)[0])
    many = {
        "query": "many",
        "warnings": [],
        "commit": 1,
        "hits": [hit | {"text": [f"S{n % 2}"]} for n in range(10_000)],
    }
    page.route("**/api/search", lambda route: route.fulfill(json=many, headers={"Symspot-Commit": "1"}), times=1)
    paste(page, "valve.png", demo.valve.read_bytes())
    expect(page.locator(".total")).to_have_text("10,000 hits on 1 page")
    expect(page.locator(".chip")).to_have_text(["5000S0", "5000S1"])
    page.locator(".crops").evaluate("(crops) => { crops.scrollTop = crops.scrollHeight; }")
    expect(page.locator(".crop").last).to_be_in_viewport()
    assert page.locator(".crop").count() < 100
