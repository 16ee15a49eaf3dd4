import pytest
from views import chromium, tokenizer  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """`visit(address or report)` opens a page, on which no error may occur."""
    pages, errors = [], []

    def open_page(target, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(str(error)))
        if not isinstance(target, str):
            target.save_html(tmp_path / "page.html")
            target = (tmp_path / "page.html").as_uri()
            page.on("console", lambda message: errors.append(message.text))
            page.on("request", lambda request: request.url == target or errors.append(request.url))
        page.goto(target)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
