"""A real node in a thread, and a real browser on its page."""

import shutil
import threading
from contextlib import contextmanager

from retrieval.service.server.node import open_node


@contextmanager
def node_of(index, **settings):
    """Give the URL of a node on a free port of the loopback address."""
    with open_node(str(index), "127.0.0.1", 0, **settings) as node:
        thread = threading.Thread(target=node.run)
        thread.start()
        try:
            yield node.url
        finally:
            node.server.should_exit = True
            thread.join()


@contextmanager
def browser_page(url, **settings):
    """Give a Playwright page. A script error, or a request to anywhere but the node, fails the test."""
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 860}} | settings)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        try:
            yield page
        finally:
            browser.close()
            assert faults == [], faults
