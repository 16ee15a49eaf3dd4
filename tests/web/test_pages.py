import pytest
from views import MARKUP, PERSIAN, is_inert, ranks, texts_of

import tokspec
from tokspec.analysis.compare.texts import SAMPLE
from tokspec.corpus.parallel import read_parallel

PHONE = {"viewport": {"width": 340, "height": 700}}


@pytest.fixture(scope="module")
def comparison(tokenizer):
    return tokspec.compare(tokenizer("gpt2"), tokenizer("word"), context=4096, price=1)


def test_the_chart_has_a_bar_as_long_as_each_premium(visit, comparison):
    bars = visit(comparison).locator("#chart [value=de] .bar, #chart [value=ru] .bar").all()
    premiums = [r.premium for name in ("ru", "de") for r in comparison.rows if r.language == name]
    scales = [bar.bounding_box()["width"] / x for bar, x in zip(bars, premiums, strict=True)]
    assert scales == pytest.approx([scales[0]] * 4, rel=0.02)
    assert ["lossy" in bar.get_attribute("class") for bar in bars] == [False, True] * 2


def test_the_table_sorts_by_keyboard(visit, comparison):
    page = visit(comparison)
    tokens = sorted(row.tokens for row in comparison.rows)
    for expected in (tokens, tokens[::-1]):
        page.get_by_role("button", name="tokens", exact=True).press("Enter")
        assert texts_of(page, "#figures td:nth-child(3)") == [f"{n:,}" for n in expected]


def test_the_viewer_shows_the_real_pieces_beside_the_reference(visit, comparison, tokenizer):
    page = visit(comparison)
    page.get_by_role("button", name="Chinese:").press("Enter")
    page.select_option("#tokenizer", label="gpt2")
    page.select_option("#sentence", index=3)
    sample, backend = read_parallel(SAMPLE), tokenizer("gpt2").bundle.backend
    for side, language in zip(page.locator(".side").all(), ("zh", "en"), strict=True):
        text = sample[language][3]
        sizes = f"{len(text)} characters · {len(text.encode())} bytes"
        assert sizes in side.inner_text() and text in side.inner_text()
        assert side.locator(".piece").count() == len(backend.encode(text))
    assert "".join(texts_of(page, ".side .byte")) == sample["zh"][3].encode().hex().upper()
    assert page.locator(".side:last-child .start").count() == len(sample["en"][3].split())


def test_persian_runs_from_the_right_with_its_marks_on_that_side(visit):
    page = visit(tokspec.explain(ranks("cl100k_base"), PERSIAN))
    page.get_by_role("slider").press("End")
    pieces = page.locator("#state .piece")
    places = pieces.evaluate_all("all => all.map(piece => piece.getBoundingClientRect().right)")
    assert len(places) == 38 and places == sorted(places, reverse=True)
    marks = page.locator("#state .start").evaluate_all(
        "all => all.map(piece => getComputedStyle(piece).borderRightWidth)"
    )
    assert marks == ["3px"] * len(PERSIAN.split())


def test_the_pages_fit_a_phone_in_light_and_dark(visit, comparison, tokenizer):
    explanation = tokspec.explain(tokenizer("bert-uncased"), "The" + "ferry" * 19, PERSIAN)
    for report in (comparison, explanation):
        page, colours = visit(report, **PHONE), set()
        for summary in page.locator("summary").all():
            summary.click()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        assert len(colours) == 2


def test_text_and_names_stay_text(visit, tokenizer, tmp_path):
    (tmp_path / "&lt;b&gt; {{ x }}.txt").write_text(MARKUP)
    (tmp_path / "__proto__.txt").write_text(MARKUP)
    compared = visit(tokspec.compare(tokenizer("gpt2"), text=sorted(tmp_path.glob("*.txt"))))
    assert sorted(texts_of(compared, "#language option")) == ["&lt;b&gt; {{ x }}", "__proto__"]
    assert texts_of(compared, ".side .prose") == [MARKUP] and is_inert(compared)
    explained = visit(tokspec.explain(tokenizer("gpt2"), MARKUP))
    assert texts_of(explained, "#decoded .prose") == [MARKUP] and is_inert(explained)


@pytest.mark.parametrize("name", ["kedi", "bert-uncased"])
def test_next_shows_the_pieces_of_each_step(visit, tokenizer, name):
    explanation = tokspec.explain(tokenizer(name), "kediler,kedim")
    page = visit(explanation)
    for step in explanation.steps:
        page.get_by_role("button", name="Next").click()
        assert texts_of(page, "#state .piece") == step.pieces
    page.get_by_role("button", name="Previous").click()
    assert texts_of(page, "#state .piece") == explanation.steps[-2].pieces


def test_play_runs_to_the_end_and_a_rule_gives_its_detail(visit, tokenizer):
    page = visit(tokspec.explain(tokenizer("kedi"), "ked"))
    page.get_by_role("button", name="Play").click()
    page.get_by_text("Step 2 of 2").wait_for()
    assert texts_of(page, "#state .piece") == ["ked"] and texts_of(page, ".play") == ["Play"]
    page.get_by_text("Every step").click()
    page.get_by_role("button", name="Step 1").click()
    assert "rule 1 · seen 24 times in training" in page.inner_text("#move")


def test_results_show_themselves_side_by_side_in_a_notebook(visit, comparison, tokenizer):
    page = visit("about:blank")
    page.set_content(
        tokspec.explain(tokenizer("kedi"), MARKUP)._repr_html_() + comparison._repr_html_()
    )
    assert page.frames[1].inner_text("#given") == MARKUP
    assert page.frames[2].locator("#figures tbody tr").count() == len(comparison.rows)
    page.wait_for_function("frames[1].innerHeight >= frames[1].document.body.offsetHeight")
