"""One pass through the page in an ordinary Firefox, by WebDriver."""

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.services import program


def test_a_legend_is_chosen_counted_and_reviewed_in_firefox(plans):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as browser:

        def find(selector):
            return WebDriverWait(browser, 60, 0.1).until(lambda _: browser.find_element(By.CSS_SELECTOR, selector))

        def wait_for(selector, text):
            WebDriverWait(browser, 60, 0.1).until(lambda _: find(selector).text == text, f"{selector} is not {text}")

        browser.set_window_size(1400, 900)
        browser.get(plans.url)
        find(".leaflet-tile-loaded")
        browser.find_element(By.XPATH, "//button[.='Files…']").click()  # its WebDriver cannot choose a folder
        find("input[type=file]").send_keys("\n".join(map(str, plans.legend.iterdir())))
        total = plans.totals.total() + len(plans.names) + 3  # with the legend and the title blocks
        wait_for(".total", f"{total} hits on 3 pages")
        webdriver.ActionChains(browser).click(find(".crop")).send_keys("r").perform()
        wait_for(".total", f"{total - 1} hits on 3 pages")
        wait_for(".saving", "Saved")
        browser.refresh()
        wait_for(".total", f"{total - 1} hits on 3 pages")
        webdriver.ActionChains(browser).send_keys("u").perform()
        wait_for(".total", f"{total} hits on 3 pages")
