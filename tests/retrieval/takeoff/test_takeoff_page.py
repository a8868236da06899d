import json
import re
import shutil
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

import symspot
from tests.services import free_port
from tests.serving import WINDOW, browser_page, drag, exported, node_of, on_screen, paste

expect.set_options(timeout=30_000)

SIZE, BLANK = (1500, 1000), (1200, 760, 1400, 790)


@pytest.fixture(scope="module")
def tab(plans):
    with browser_page(plans.url) as page:
        yield page


@pytest.fixture
def page(plans, tab):
    tab.set_viewport_size(WINDOW)
    tab.goto(plans.url)
    expect(tab.get_by_text("Count symbols")).to_be_visible()
    return tab


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def box(page, tool, corners):
    press(page, tool)
    drag(page, *on_screen(page, corners, SIZE))


def click(page, *points):
    for point in points:
        page.mouse.click(*on_screen(page, point, SIZE))


def add(page, path):
    paste(page, path.name, path.read_bytes())


def expect_total(page, number):
    expect(page.locator(".total")).to_have_text(re.compile(f"^{number} hits? on"))


def expect_saved(page):
    expect(page.locator(".saving")).to_have_text("Saved")


def reject(page, number):
    page.locator(".crop").nth(number).click()
    page.keyboard.press("r")


def first(plans, name, drawing="1.svg"):
    return next(one for one in plans.truth if (one.name, one.drawing) == (name, drawing))


def middle(instance):
    return np.reshape(instance.box, (2, 2)).mean(axis=0)


def pumps(plans):
    """With the one in the legend. No other symbol of the plans is like a pump."""
    return plans.totals["pump"] + 1


def test_a_box_becomes_a_counter_example_or_a_further_example(plans, page):
    add(page, plans.legend / "diode.png")
    expect_total(page, plans.totals["diode"] + plans.totals["lamp"] + 2)
    box(page, "Not", np.add(first(plans, "lamp").box, [-5, -5, 5, 5]))
    expect_total(page, plans.totals["diode"] + 1)
    expect(page.locator(".example.unlike")).to_have_count(1)
    box(page, "Also", np.add(first(plans, "pump").box, [-6, -6, 6, 6]))
    expect_total(page, plans.totals["diode"] + 1 + pumps(plans))
    expect(page.locator(".symbol")).to_have_count(1)


def test_a_legend_is_boxed_corrected_and_counted(plans, page):
    box(page, "Legend", plans.legend_box)
    names = page.get_by_label("Name", exact=True)
    expect(names).to_have_count(len(plans.names))
    assert [field.input_value() for field in names.all()] == plans.names
    names.nth(3).fill("bulb")
    names.nth(4).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("<b>motor\n", delay=30)  # the first name is saved meanwhile, and these keys choose tools
    press(page, "Remove resistor")
    box(page, "Zone", plans.title_box)
    page.get_by_label("What the zone is for").last.select_option("everywhere")
    total = plans.totals.total() - plans.totals["resistor"]
    expect_total(page, total)
    page.reload()
    expect_total(page, total)
    here = sum(plans.counts["1.svg", name] for name in plans.names[:5])
    labels = page.locator(".map .label")
    expect(labels).to_have_count(here + 2)  # with the zones
    page.keyboard.press("w")
    expect(labels).to_have_count(2)
    page.get_by_label("This sheet").check()
    press(page, "Review <b>motor")
    expect(page.locator('.crop[data-counts="true"]')).to_have_count(plans.counts["1.svg", "pump"])
    click(page, middle(first(plans, "pump")))
    expect(page.get_by_role("button", name="Reject")).to_be_enabled()
    press(page, "Table")
    page.keyboard.press("r")
    expect(page.locator("thead th")).to_contain_text(["bulb", "<b>motor"])
    expect(page.locator("tfoot td")).to_have_text([*(str(plans.totals[name]) for name in plans.names[:5]), str(total)])
    press(page, "Close")
    page.keyboard.press("PageDown")
    page.keyboard.press("r")
    page.set_viewport_size({"width": 768, "height": 900})
    expect(page.get_by_text("Export", exact=True)).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Reject")).to_be_in_viewport(ratio=1)
    assert len(json.loads(exported(page, "The whole take-off").read_bytes())["takeoff"]["decisions"]) == 0
    expect_total(page, total)


def test_a_review_outlasts_renaming_a_second_symbol_and_mistakes(plans, page):
    box(page, "Symbol", np.add(first(plans, "pump").box, [-6, -6, 6, 6]))
    expect_total(page, pumps(plans))
    reject(page, 0)
    page.get_by_label("Threshold").fill("0.6")
    page.get_by_label("Name", exact=True).fill("motor")
    page.keyboard.press("Enter")
    add(page, plans.legend / "resistor.png")
    total = pumps(plans) + plans.totals["resistor"]
    expect_total(page, total)

    paste(page, "notes.txt", b"rev. B")
    expect(page.locator("#banner")).to_contain_text("notes.txt is no picture")
    page.reload()
    box(page, "Symbol", BLANK)
    expect(page.locator("#banner")).to_contain_text("the box on 1.svg: it is blank")
    page.get_by_label("Name", exact=True).last.fill("motor")
    press(page, "Review motor")
    expect(page.locator("#banner span")).to_have_text(
        re.compile("^that cannot be saved: there is a symbol named 'motor' already")
    )
    expect(page.locator("output")).to_have_text("0.60")
    expect_total(page, total)

    page.get_by_label("Text").fill("X9")
    page.get_by_label("Under").fill("2.svg")
    page.keyboard.press("Enter")
    expect(page.locator(".total")).to_have_text("No hits")
    expect(page.locator(".notices")).to_contain_text("Only hits with the text “X9” and under “2.svg”")
    press(page, "Count all")
    expect_total(page, total)
    press(page, "Remove motor")
    expect_total(page, plans.totals["resistor"] + 1)
    press(page, "Undo")
    expect_total(page, total)
    press(page, "Delete")
    expect(page.locator(".notices")).to_contain_text("is erased after 30 days")
    press(page, "New")
    page.get_by_text("Deleted: open one").click()
    page.get_by_role("link", name="motor, resistor").click()
    press(page, "Restore")
    expect(page.locator(".notices")).not_to_contain_text("deleted")
    expect(page.locator(".progress")).to_contain_text("rejected 1")


def test_a_count_is_put_right_by_marks_moves_and_zones(plans, page):
    add(page, plans.legend / "pump.png")
    expect_total(page, pumps(plans))
    add(page, plans.legend / "resistor.png")
    total = pumps(plans) + plans.totals["resistor"] + 1
    expect_total(page, total)
    counts = page.locator(".symbol b")
    press(page, "Add")  # the resistor is chosen, as the last to be added
    click(page, middle(first(plans, "lamp")))
    box(page, "Add", first(plans, "diode").box)
    expect_total(page, total + 2)
    press(page, "Symbol")
    click(page, middle(first(plans, "pump")))
    page.get_by_label("Move to").select_option(label="resistor")
    expect(counts).to_have_text([str(pumps(plans) - 1), str(plans.totals["resistor"] + 4)])

    press(page, "Zone")
    click(page, (1135, 20), (1490, 20), (1490, 760), (1300, 790), (1135, 760))
    page.keyboard.press("Enter")
    page.get_by_label("Zone", exact=True).fill("key")
    with page.expect_response(lambda answer: "/count?" in answer.url and '"key"' in answer.text()):
        page.keyboard.press("Enter")
    expect(page.locator("#busy")).to_be_empty()
    press(page, "Table")
    page.get_by_label("Rows").select_option("zone")
    expect(page.locator("tbody tr").first.locator("th, td")).to_have_text(["key", "1", "1", "2"])
    press(page, "Close")
    page.get_by_label("What the zone is for").select_option("leave")
    expect_total(page, total)


def test_a_key_decides_a_pile_and_learning_can_be_undone(plans, page):
    add(page, plans.legend / "pump.png")
    expect_total(page, pumps(plans))
    page.keyboard.press("p")
    press(page, "Review pump")  # its first pile is selected anew
    expect(page.locator(".crops h3").first).to_contain_text("hits of pump")
    size = int(re.search(r": (\d+) hits", page.locator(".crops h3").first.inner_text())[1])
    expect(page.get_by_role("button", name=f"Reject {size}")).to_be_enabled()
    page.keyboard.press("Shift+R")
    page.keyboard.press("a")
    expect(page.locator(".progress")).to_contain_text(f"Accepted {size - 1}, rejected 1")
    page.keyboard.press("l")
    expect(page.locator(".notices")).to_contain_text(re.compile(r"Learned: \d+ added, \d+ removed"))
    expect(page.locator(".eraser")).to_have_count(0)
    with page.expect_download() as download:
        press(page, "Save symbol")
    assert download.value.suggested_filename == "pump.symbol"
    assert len(json.loads(download.value.path().read_bytes())["decisions"]) == size
    page.keyboard.press("Control+z")
    expect(page.locator(".eraser")).to_have_count(1)
    expect_total(page, pumps(plans) - 1)


def test_a_near_miss_is_accepted_on_the_sheet(plans, page):
    """The near misses are made by a threshold that no score reaches."""
    add(page, plans.legend / "pump.png")
    expect_total(page, pumps(plans))
    page.get_by_label("Threshold").fill("1")
    expect(page.locator(".crops h3").last).to_contain_text("Near misses")
    before = int(re.match(r"\d*", page.locator(".total").inner_text())[0] or 0)
    page.get_by_label("Near misses").check()
    click(page, middle(first(plans, "pump")))
    page.keyboard.press("a")
    expect_total(page, before + 1)


def test_a_dropped_folder_gives_its_files(plans, page, tmp_path):
    (tmp_path / "deep").mkdir()
    shutil.copy(plans.legend / "pump.png", tmp_path / "deep")
    shutil.copy(plans.legend / "resistor.png", tmp_path)
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    x, y = on_screen(page, (700, 500), SIZE)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
    expect_total(page, pumps(plans) + plans.totals["resistor"] + 1)


def test_links_that_hold_their_examples_load_with_the_browsers_decisions(plans, page):
    pump, resistor = (first(plans, name) for name in ("pump", "resistor"))
    regions = [
        {"drawing": "1.svg", "page": 1, "box": np.add(one.box, [-6, -6, 6, 6]).tolist()} for one in (pump, resistor)
    ]
    rejected = {"drawing": "1.svg", "page": 1, "box": [*pump.box], "accepted": False}
    stored = [f"symspot {plans.archive} count", json.dumps([rejected | {"query": "motor"}])]
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", stored)
    entries = [
        {"name": name, "example": region, **region} for name, region in zip(("motor", "coil"), regions, strict=True)
    ]
    legend = {"entries": entries, "areas": [{"box": plans.legend_box}], "strict": False}
    page.goto(f"{plans.url}/#count?{quote(json.dumps(legend))}")
    expect_total(page, plans.totals["pump"] + plans.totals["resistor"] - 1)

    page.goto(f"{plans.url}/#search?{quote(json.dumps({'example': regions[0], 'name': 'motor', 'threshold': 0.6}))}")
    expect_total(page, pumps(plans))
    expect(page.locator("output")).to_have_text("0.60")
    paste(page, "motor.decisions.json", json.dumps({"threshold": None, "decisions": [rejected]}).encode())
    expect_total(page, pumps(plans) - 1)
    assert re.fullmatch(rf"{plans.url}/#takeoff/\w{{10}}", page.url)


def test_two_browsers_share_a_take_off_and_overwrite_nothing(plans, page):
    add(page, plans.legend / "pump.png")
    expect_total(page, pumps(plans))
    with page.context.browser.new_page(viewport=WINDOW) as other:
        other.goto(page.url)
        reject(page, 0)
        reject(other, 1)
        other.get_by_label("Name", exact=True).fill("theirs")
        page.get_by_label("Name", exact=True).fill("mine")
        page.keyboard.press("Enter")
        expect_saved(page)
        other.keyboard.press("Enter")
        expect(other.locator("#banner")).to_contain_text("someone else has just changed")
        for one in (page, other):
            expect(one.get_by_label("Name", exact=True)).to_have_value("mine")
            expect_total(one, pumps(plans) - 2)
        press(other, "Undo")
        expect_total(page, pumps(plans) - 1)
        expect(page.locator(".crop").first).to_have_attribute("data-decision", "false")


def test_a_review_outlasts_a_restart_and_an_update(plans, page, tmp_path):
    archive, index = (shutil.copytree(folder, tmp_path / folder.name) for folder in (plans.archive, plans.index))
    port = free_port()
    with node_of(index, port, tmp_path / "state") as url:
        page.goto(url)
        expect(page.get_by_text("Count symbols")).to_be_visible()
        add(page, plans.legend / "pump.png")
        expect_total(page, pumps(plans))
        for name in ("3.svg", "2.svg"):
            page.locator(".list").get_by_title(name).click()
            expect(page.locator("#takeoff .title")).to_have_text(name)
            click(page, middle(first(plans, "pump", name)))
            if name == "3.svg":
                page.keyboard.press("r")
                expect(page.locator(".progress")).to_contain_text("rejected 1")
                page.reload()
                expect_total(page, pumps(plans) - 1)
    page.keyboard.press("r")
    expect(page.locator(".saving")).to_have_text("Not saved yet")
    with node_of(index, port, tmp_path / "state"):
        expect_saved(page)
        (archive / "old").mkdir()
        (archive / "2.svg").rename(archive / "old" / "b.svg")
        gone = [one for one in plans.truth if (one.name, one.drawing) == ("pump", "3.svg")][-1]
        patch = f'<circle cx="{middle(gone)[0]}" cy="{middle(gone)[1]}" r="60" fill="white"/></svg>'
        (archive / "3.svg").write_text((archive / "3.svg").read_text().replace("</svg>", patch))
        symspot.build(archive, index, workers=1)
        expect(page.locator(".notices")).to_contain_text("3.svg was revised: 0 added, 1 removed; 1 decision to look")
        expect_total(page, pumps(plans) - 3)
        expect(page.locator(".list")).to_contain_text("old/b.svg")
        press(page, "Show")
        expect(page.locator(".crops h3")).to_have_text(["Removed", "Decided before the revision"])
        press(page, "Checked")
        expect(page.locator(".notices")).to_be_hidden()
        with (archive / "old" / "b.svg").open("a") as file:
            file.write("<!-- revised after its move -->")
        symspot.build(archive, index, workers=1)
        expect(page.locator(".notices")).to_contain_text("old/b.svg was revised: 0 added, 0 removed; 1 decision")
        expect_total(page, pumps(plans) - 3)
        page.goto("about:blank")
