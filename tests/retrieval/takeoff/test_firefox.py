"""One pass through the page in an ordinary Firefox, by WebDriver."""

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

from tests.services import program

#: WebDriver has no command that chooses a folder, so this answers in place of the system's dialog. Firefox
#: itself then asks whether to upload, lists the folder and gives the page its files.
CHOOSE_FOLDER = """
const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
file.initWithPath(arguments[0]);
const picker = {
  QueryInterface: ChromeUtils.generateQI(["nsIFilePicker"]),
  file,
  init(context, title, mode) { this.mode = mode; },
  appendFilter() {},
  appendFilters() {},
  appendRawFilter() {},
  open(answer) { answer.done(this.mode === Ci.nsIFilePicker.modeGetFolder ? 0 : 1); },
};
const factory = { createInstance: (iid) => picker.QueryInterface(iid) };
const registrar = Components.manager.QueryInterface(Ci.nsIComponentRegistrar);
registrar.registerFactory(Services.uuid.generateUUID(), "", "@mozilla.org/filepicker;1", factory);
"""


def test_a_legend_is_chosen_counted_and_reviewed_in_firefox(plans):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("security.dialog_enable_delay", 0)  # or the question cannot be answered at once
    options.unhandled_prompt_behavior = "ignore"
    service = webdriver.FirefoxService(program("geckodriver"), service_args=["--allow-system-access"])
    with webdriver.Firefox(options, service) as browser:

        def find(selector):
            return WebDriverWait(browser, 60, 0.1).until(lambda _: browser.find_element(By.CSS_SELECTOR, selector))

        def wait_for(selector, text):
            WebDriverWait(browser, 60, 0.1).until(lambda _: find(selector).text == text, f"{selector} is not {text}")

        browser.set_window_size(1400, 900)
        browser.get(plans.url)
        find(".leaflet-tile-loaded")
        with browser.context(browser.CONTEXT_CHROME):
            browser.execute_script(CHOOSE_FOLDER, str(plans.legend))
        browser.find_element(By.XPATH, "//button[.='Folder…']").click()
        WebDriverWait(browser, 60, 0.1).until(alert_is_present()).accept()
        total = plans.totals.total() + len(plans.names) + 3  # with the legend and the title blocks
        wait_for(".total", f"{total} hits on 3 pages")
        webdriver.ActionChains(browser).click(find(".crop")).send_keys("r").perform()
        wait_for(".total", f"{total - 1} hits on 3 pages")
        wait_for(".saving", "Saved")
        browser.refresh()
        wait_for(".total", f"{total - 1} hits on 3 pages")
        webdriver.ActionChains(browser).send_keys("u").perform()
        wait_for(".total", f"{total} hits on 3 pages")
