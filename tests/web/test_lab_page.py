"""The lab's page, in each browser."""

import threading

import pytest
from browsers import PHONE
from support import need
from views import MARKUP

import tokspec


@pytest.fixture(scope="module")
def lab():
    with tokspec.lab(wait=False) as running:
        yield running


@pytest.fixture
def keys():
    return need("selenium.webdriver").Keys


def ids_of(built, text):
    return list(map(str, built.bundle.backend.encode(text).ids))


def test_typing_shows_every_tokenizer_and_stepping_shows_the_merges(lab, visit, keys):
    page = visit(lab.url)
    page.fill("#text", "")
    page.find("#text").send_keys("kedimler")
    for number, pieces in enumerate([["kedim", *"ler"], [*"kedimler"], ["<unk>kedimler"]], 1):
        page.expect(f".result:nth-child({number}) .piece", pieces)
    page.find("#steps .previous").click()
    page.expect("#state .piece", ["kedi", *"mler"])
    page.find("#steps .previous").send_keys(keys.LEFT)
    assert "rule 2 · seen 24 times" in page.text("#move")
    page.find("[value=kedi-words]").click()
    page.expect("#work-title", ["Look up"])
    assert page.texts("#decoded del") == ["kedimler"]


def test_an_edit_leaves_the_page_as_a_fresh_one_would_be(lab, visit, tokenizer):
    page = visit(lab.url)
    for text in ("kedi kedi kedi", "kedi kedim kedi", "kedi kedi", "", "a kedi kedi", "ked"):
        page.fill("#text", text)
        page.expect("#decoded .prose", [text])
        assert page.texts("#tokens small") == ids_of(tokenizer("kedi"), text)
        assert page.texts("#state .piece") == page.texts("#tokens .piece")


def test_back_and_a_reload_keep_the_text_and_the_tokenizer_out_of_the_url(lab, visit):
    page = visit(lab.url)
    page.fill("#text", "kedim")
    page.find("[value=kedi-characters]").click()
    page.expect("#applied", ["kedi-characters"])
    page.driver.get("about:blank")
    for come_back in (page.driver.back, page.driver.refresh):
        come_back()
        page.expect("#tokens .piece", [*"kedim"])
        page.expect("#applied, #searched, .result:has(:checked) bdi", ["kedi-characters"] * 3)
        assert page.find("#text").get_property("value") == "kedim"
        assert page.driver.current_url == lab.url


def test_a_reload_keeps_the_step_the_round_and_the_examined_token(lab, visit):
    page = visit(lab.url)
    page.fill("#text", "kedim")
    page.expect("#steps output", ["Step 4 of 4"])
    page.find("#steps .previous").click()
    page.find("#moves summary").click()
    page.find("#round-pairs tr")
    page.find("#rounds .next").click()
    page.fill("#query", "dil")
    page.expect("#found .piece", ["kedil", "kedile", "kediler"])
    page.find("#found label:last-child").click()
    page.driver.refresh()
    page.expect("output", ["Step 3 of 4", "Round 2 of 7"])
    page.expect("#origin .move .piece", ["kediler"])
    assert len(page.texts("#moves tbody tr")) == 4
    page.fill("#text", "kediler")
    page.expect("#steps output", ["Step 6 of 6"])


def test_a_search_finds_a_label_and_shows_more_on_request(lab, visit):
    page = visit(lab.url)
    page.fill("#query", "D9")
    page.expect("#found .piece", ["D9"])
    page.fill("#query", "0x")
    page.expect("#found-about", ["256 tokens, of which 60 are shown. None is exactly this."])
    page.find("#more-found").click()
    page.wait(lambda: len(page.texts("#found .piece")), 120)
    assert page.smallest_font() >= 11


def test_a_stopped_lab_is_marked_in_view_and_a_new_one_brings_its_own_names(visit, tokenizer):
    with tokspec.lab(tokenizer("kedi"), tokenizer("t5"), wait=False) as first:
        page = visit(first.url, PHONE)
        page.find("[value=t5]").click()
        page.expect("#applied, #searched", ["t5"] * 2)
    page.run("scrollTo(0, 900)")
    page.fill("#text", "the ferry")
    page.expect("#status code", ["tokspec lab"])
    assert page.boxes("#status")[0]["top"] == 0 and page.texts("#results.stale")
    with tokspec.lab(tokenizer("gpt2"), port=first.server_address[1], wait=False):
        page.expect("#applied, #searched, .result label bdi", ["gpt2"] * 3)
        assert page.texts("#tokens small") == ids_of(tokenizer("gpt2"), "the ferry")
        page.expect("#status:not(:empty), .stale", [])


def test_a_slow_answer_is_marked_and_keeps_the_old_name_over_the_old_ids(lab, visit, monkeypatch):
    page, released = visit(lab.url), threading.Event()
    page.expect("#applied", ["kedi"])
    ids, explain = page.texts("#tokens small"), lab.answers.explain
    monkeypatch.setitem(
        lab.answers.by_question, "explain", lambda request: released.wait(60) and explain(request)
    )
    page.find("[value=kedi-words]").click()
    page.find("#stages.stale")
    assert page.texts("#status") == ["Waiting for the lab…"]
    assert (page.texts("#applied"), page.texts("#tokens small")) == (["kedi"], ids)
    released.set()
    page.expect("#applied", ["kedi-words"])
    assert not page.texts("#stages.stale")


def test_a_second_text_counts_only_while_it_is_open(lab, visit):
    page = visit(lab.url)
    page.fill("#text", "kedi")
    page.find("#has-pair summary").click()
    page.fill("#pair", "kedim")
    page.expect("#tokens .piece", ["kedi", "kedim"])
    page.find("#has-pair summary").click()
    page.expect("#tokens .piece", ["kedi"])


def test_the_text_box_grows_with_its_text(lab, visit):
    page = visit(lab.url)
    before = page.boxes("#text")[0]["height"]
    page.fill("#text", "kedi\n" * 6)
    assert page.boxes("#text")[0]["height"] > 2 * before


def test_what_a_search_finds_is_one_tab_stop_and_shows_its_merges(lab, visit, keys):
    page = visit(lab.url)
    page.fill("#query", "dil")
    page.expect("#found .piece", ["kedil", "kedile", "kediler"])
    page.find("#query").send_keys(keys.TAB)
    page.driver.switch_to.active_element.send_keys(keys.RIGHT)
    page.expect("#origin td .alone:last-child", ["ke", "ked", "kedi", "kedil", "kedile"])
    page.driver.switch_to.active_element.send_keys(keys.TAB)
    assert not page.texts("#found :focus")


def test_training_shows_each_rounds_counts_and_winner(lab, visit):
    page = visit(lab.url)
    page.fill("#counts", "hug 10\npug 5\nhub 4")
    page.expect("#round-pairs tr", ["u + g15", "h + u14", "p + u5", "u + b4"])
    page.find("#rounds .next").click()
    assert "h + ug → hugwins with 10" in page.text("#winner")
    page.fill("#counts", "abcdefghijklmnop")
    page.expect("#pairs-about", ["The 12 most frequent of 15 pairs."])
    page.fill("#counts", "hug ten")
    page.wait(lambda: "Line 1 should be one word" in page.text("#counts-problem"))
    assert page.texts("#training.stale")


def test_typed_text_stays_text_and_too_much_of_it_is_refused(lab, visit):
    page = visit(lab.url, (340, 700))
    page.fill("#text", "k" * 5001)
    page.wait(lambda: "the limit is 5,000" in page.text("#text-problem"))
    assert "`" not in page.text("#text-problem")
    page.fill("#text", MARKUP)
    page.expect("#decoded .prose", [MARKUP])
    assert not page.text("#text-problem") and page.is_inert() and not page.overflows()
