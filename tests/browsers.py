"""Chromium and Firefox behind one small interface, through Selenium."""

import base64
import os
import shutil
import subprocess
import time

from support import need, unavailable

DESKTOP, PHONE = (1200, 900), (390, 800)
_CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)
# geckodriver itself turns off updates, telemetry and safe browsing.
_FIREFOX_OFF = (
    "network.captive-portal-service.enabled network.connectivity-service.enabled "
    "dom.push.connection.enabled app.normandy.enabled browser.region.update.enabled "
    "toolkit.telemetry.enabled extensions.update.enabled"
)


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"{names[0]} on PATH")


def start(name):
    webdriver = need("selenium.webdriver")
    os.environ["SE_OFFLINE"] = "true"
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = _program("firefox-esr", "firefox")
        options.add_argument("--headless")
        for preference in _FIREFOX_OFF.split():
            options.set_preference(preference, False)
        service, kind = webdriver.FirefoxService(_program("geckodriver")), webdriver.Firefox
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium", "chromium-browser")
        for flag in _CHROMIUM_FLAGS.split():
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        service, kind = webdriver.ChromeService(_program("chromedriver")), webdriver.Chrome
    options.enable_bidi = True
    return Browser(kind(options=options, service=service))


class Browser:
    def __init__(self, driver):
        self.driver, self.run, self.errors = driver, driver.execute_script, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def open(self, url, size=DESKTOP):
        viewport = {"width": size[0], "height": size[1]}
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=viewport)
        self.driver.get(url)
        return self

    def find(self, selector):
        self.wait(lambda: self.texts(selector))
        return self.driver.find_element("css selector", selector)

    def each(self, selector, function):
        return self.run(
            f"return [...document.querySelectorAll(arguments[0])].map({function})", selector
        )

    def texts(self, selector):
        return self.each(selector, "node => node.textContent")

    def text(self, selector):
        return "".join(self.texts(selector))

    def boxes(self, selector):
        return self.each(selector, "node => node.getBoundingClientRect().toJSON()")

    def fill(self, selector, value):
        """Set a field or a list as a paste does, since a driver cannot type every character."""
        script = """arguments[0].value = arguments[1];
            for (const type of ["input", "change"])
                arguments[0].dispatchEvent(new Event(type, {bubbles: true}))"""
        self.run(script, self.find(selector), value)

    def wait(self, read, expected=None):
        """Wait until `read` returns what is expected, or else anything true."""
        deadline = time.monotonic() + 120  # The trainer may have to be compiled first.
        while True:
            value = read()
            if value if expected is None else value == expected:
                return
            assert time.monotonic() < deadline and not self.errors, (value, self.errors)
            time.sleep(0.03)

    def expect(self, selector, texts):
        self.wait(lambda: self.texts(selector), texts)

    def is_inert(self):
        """Whether markup, wherever the page shows it, stayed text."""
        return self.run("return !window.ran && !document.images.length")

    def smallest_font(self):
        """The size in pixels of the smallest text on the page."""
        return self.run("""
            const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
            const nodes = [...document.querySelectorAll("main *")].filter(hasText);
            return Math.min(...nodes.map((node) => parseFloat(getComputedStyle(node).fontSize)))""")

    def overflows(self):
        return self.run("return document.documentElement.scrollWidth > innerWidth")

    def printed(self, path):
        """Print to A4, and return the text that a PDF reader finds."""
        options = need("selenium.webdriver.common.print_page_options").PrintOptions()
        options.page_width, options.page_height, options.shrink_to_fit = 21.0, 29.7, False
        path.write_bytes(base64.b64decode(self.driver.print_page(options)))
        command = [_program("pdftotext"), "-layout", path, "-"]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
