import json

import numpy as np
from playwright.sync_api import expect

from tests.serving import browser_page

expect.set_options(timeout=20_000)


def drag_round(page, box):
    """Box something on a plan that is shown whole."""
    expect(page.locator("#count .leaflet-tile-loaded").first).to_be_visible()
    frame, size = page.locator("#count .map").bounding_box(), np.array([1500, 1000])
    corner, room = np.array([frame["x"], frame["y"]]), np.array([frame["width"], frame["height"]])
    start, end = corner + room / 2 + (np.reshape(box, (2, 2)) - size / 2) * min((room - 24) / size)
    page.mouse.move(*start.tolist())
    page.mouse.down()
    page.mouse.move(*end.tolist(), steps=3)
    page.mouse.up()


def test_a_legend_is_boxed_corrected_and_counted(plans):
    with browser_page(f"{plans.url}/#count") as page:
        drag_round(page, plans.legend_box)
        names = page.get_by_label("Name", exact=True)
        expect(names).to_have_count(len(plans.names))
        assert [field.input_value() for field in names.all()] == plans.names
        names.nth(4).fill("<b>motor")
        names.nth(4).press("Enter")
        page.get_by_label("Remove resistor").click()
        page.get_by_label("What a box does").select_option("leaveAll")
        drag_round(page, plans.title_box)
        page.get_by_role("button", name="Count", exact=True).click()
        total = plans.totals.total() - plans.totals["resistor"]
        expect(page.locator("#count .total")).to_have_text(f"{total} hits on 3 pages")
        page.reload()
        page.get_by_role("button", name="Table").click()
        expect(page.locator("thead th").nth(5)).to_have_text("<b>motor")
        expect(page.locator("tfoot td")).to_have_text(
            [*(str(plans.totals[name]) for name in plans.names[:5]), str(total)]
        )
        page.get_by_role("button", name="Close").click()

        page.locator("#count .crop").first.click()
        page.keyboard.press("r")
        page.get_by_role("button", name="Learn").click()
        expect(page.locator("#count .progress")).to_contain_text("rejected 1")
        expect(page.get_by_title("Save what was learned")).to_have_count(1)


def test_a_search_learns_from_decisions_and_is_saved(plans):
    with browser_page(plans.url) as page:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="File…").click()
        chooser.value.set_files(plans.valve)
        total = plans.totals["valve"] + 4
        expect(page.locator("#search .total")).to_have_text(f"{total} hits on 3 pages")
        page.get_by_title("Go to where the hits end").click()
        for key in "aal":
            page.keyboard.press(key)
        expect(page.get_by_text("Taught by 1 example and 2 decisions.")).to_be_visible()
        expect(page.locator("#search .total")).to_have_text(f"{total + 9} hits on 3 pages")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save symbol").click()
        assert download.value.suggested_filename == "valve.symbol"
        assert len(json.loads(download.value.path().read_bytes())["decisions"]) == 2
        assert len(plans.client.search(download.value.path())) == total + 9
