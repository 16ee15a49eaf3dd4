import browsers
import pytest
from views import tokenizer  # noqa: F401


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    running = browsers.start(request.param)
    yield running
    running.driver.quit()


@pytest.fixture
def visit(browser, tmp_path):
    """`visit(address or report)` opens a page in a new tab, on which no error may occur."""
    first = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    browser.errors.clear()

    def open_page(target, size=browsers.DESKTOP):
        if not isinstance(target, str):
            target.save_html(tmp_path / "page.html")
            target = (tmp_path / "page.html").as_uri()
        return browser.open(target, size)

    yield open_page
    browser.driver.close()
    browser.driver.switch_to.window(first)
    assert not browser.errors
