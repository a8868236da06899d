"""A real node in a thread, and a real browser on its page."""

import base64
import shutil
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from retrieval.service.server.node import open_node

WINDOW = {"width": 1400, "height": 860}


@contextmanager
def node_of(index, port=0, state=None, **settings):
    """Give the URL of a node on a free port of the loopback address. Its take-offs are in a temporary folder."""
    with (
        tempfile.TemporaryDirectory() as folder,
        open_node(str(index), "127.0.0.1", port, state=Path(state or folder), **settings) as node,
    ):
        thread = threading.Thread(target=node.run)
        thread.start()
        try:
            yield node.url
        finally:
            node.server.should_exit = True
            thread.join()


@contextmanager
def browser_page(url):
    """Give a Playwright page. A script error, or a request to anywhere but the node, fails the test."""
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        try:
            yield page
        finally:
            browser.close()
            assert faults == [], faults


def drag(page, x0, y0, x1, y1):
    page.mouse.move(x0, y0)
    page.mouse.down()
    page.mouse.move(x1, y1, steps=3)
    page.mouse.up()


def on_screen(page, pixels, size):
    """Return where some points of a sheet are, while it is shown whole."""
    page.locator("#takeoff .leaflet-tile-loaded").first.wait_for()
    frame = page.locator("#takeoff .map").bounding_box()
    corner, room = np.array([frame["x"], frame["y"]]), np.array([frame["width"], frame["height"]])
    shown = corner + room / 2 + (np.reshape(pixels, (-1, 2)) - np.divide(size, 2)) * min((room - 24) / size)
    return shown.ravel().tolist()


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
