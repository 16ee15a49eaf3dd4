"""The page that inspect writes, in each browser."""

import pytest
import yaml
from browsers import PHONE
from support import SAMPLE
from views import MARKUP, PERSIAN, ranks

import tokspec

ROWS = "#tokens tbody tr"
LINES = SAMPLE.read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def inspection(tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    built = tokspec.add(tokenizer("gpt2"), [MARKUP, "می\u200cرود"], output=folder)
    corpus = [{"texts": LINES[:40], "weight": 3}, {"texts": [f"a {MARKUP} b", PERSIAN]}]
    return tokspec.inspect(built, corpus=corpus)


@pytest.fixture(scope="module")
def large():
    return tokspec.inspect(ranks("o200k_base"))


def column(page, number):
    return page.texts(f"{ROWS} td:nth-child({number})")


def test_the_bars_show_the_make_up_and_list_its_tokens(visit, inspection):
    page, kinds = visit(inspection), inspection.to_dict()["kinds"]
    amounts = [amount for amount in kinds.values() if amount]
    widths = [box["width"] for box in page.boxes("#kinds .bar")]
    assert widths == pytest.approx([n * max(widths) / max(amounts) for n in amounts], abs=1.1)
    page.find("#kinds [value=number]").click()
    assert page.text("#shown") == f"{kinds['number']} tokens"
    assert all(text.lstrip("␣").isdigit() for text in column(page, 2))


def test_the_plot_falls_from_the_most_used_token(visit, inspection):
    page = visit(inspection)
    points = page.find("#plot .curve").get_attribute("points").split()
    heights = [float(point.split(",")[1]) for point in points]
    assert len(heights) > 100 and heights == sorted(heights)
    top = inspection.token(int(inspection.usage.uses.weighted.argmax()))
    assert page.text("#plot-point").endswith(f"weighted uses: {round(top['weighted_uses']):,}")
    page.find("#usage [value=unused]").click()
    assert page.text("#shown").endswith(f"{inspection.to_dict()['usage']['unused']} tokens")
    assert set(column(page, 3)) == {"0"}


def test_sorting_goes_through_every_page_and_outlasts_a_reload(visit, inspection):
    page = visit(inspection)
    page.find("#tokens [value=uses]").click()
    page.find("#next").click()
    page.driver.refresh()
    uses = sorted(inspection.usage.uses.total.tolist(), reverse=True)
    page.expect(f"{ROWS} td:nth-child(3)", list(map(str, uses[100:200])))
    page.run("document.getElementById('tokens').scrollTop = 500")
    [heading], [box] = page.boxes("#tokens th:first-child"), page.boxes("#tokens")
    assert heading["top"] == pytest.approx(box["top"], abs=1)


def test_ticking_a_suspect_puts_it_in_the_lines(visit, inspection):
    page, suspects = visit(inspection), inspection.to_dict()["suspects"]
    for number in (1, 5):
        page.find(f"#suspects tr:nth-child({number}) input").click()
    ticked = [suspects[number] for number in (1, 2, 4)]
    assert yaml.safe_load(page.text("#remove")) == {"remove": [row["text"] for row in ticked]}
    assert yaml.safe_load(page.text("#forbid"))["forbid"] == [r["text"].strip() for r in ticked]


def test_tokens_and_passages_stay_text(visit, inspection):
    page = visit(inspection)
    page.fill("#search", "onerror")
    assert column(page, 2) == [MARKUP.replace(" ", "␣")]
    assert "<img" in page.text(f"{ROWS} td:last-child, {ROWS} bdi") and page.is_inert()


def test_a_passage_marks_its_token(visit, inspection):
    page = visit(inspection)
    page.fill("#search", "␣the")
    assert page.texts(f"{ROWS}:first-child mark") == ["the"]


def test_a_passage_marks_the_use_and_not_the_same_letters_in_another_word(visit, tokenizer):
    page = visit(tokspec.inspect(tokenizer("bert-uncased"), corpus=["The other mother ran"]))
    page.fill("#search", "the")
    assert page.texts(f"{ROWS}:first-child mark") == ["The"]


def test_whatever_is_shown_can_be_found_among_200_000_tokens(visit, large):
    page, ids = visit(large), large.make_up.tokens.bundle.model.ids
    assert page.text("#shown") == "1 to 100 of 200,019 tokens" and len(page.texts(ROWS)) == 100
    queries = {
        "Ġthe": "Ġthe",
        "␣the": "Ġthe",
        "ZWNJ": "âĢĮ",
        "<ZWNJ>": "âĢĮ",
        "<0xD9>": "Ù",
        "199999": "<|endoftext|>",
    }
    for query, token in queries.items():
        page.fill("#search", query)
        assert str(ids[token]) in column(page, 1)[:3], query
    page.fill("#longest-script", "Han")
    assert "_日本毛片免费视频观看" in page.texts("#longest .piece")


def test_it_fits_a_phone_and_prints_its_rows(visit, inspection, tmp_path):
    page = visit(inspection, PHONE)
    assert not page.overflows()
    printed = page.printed(tmp_path / "page.pdf")
    assert "Conventions" in printed and "forbid: [" in printed
    assert f"1 to 100 of {inspection.to_dict()['size']}" in printed and "passage" in printed
