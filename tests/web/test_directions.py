"""Right-to-left text, alone and mixed with left-to-right text, in each browser."""

import pytest
from views import PERSIAN, published

import tokspec
from tokspec.analysis.explain.explanation import Explainer

CODE = "if (a > b) { f(x); }"
MIRRORED = str.maketrans("(){}<>«»", ")(}{><»«")
WIDE = (2400, 900)

# Each line's characters from left to right, each with whether its run is right to left.
AS_SEEN = """
return [...document.querySelectorAll(arguments[0])].map((line) => {
  const [seen, range] = [[], new Range()];
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.closest("small, .sign, .affix, .bytes, .code, .special")) continue;
    for (let at = 0; at < node.length; at += 1) {
      range.setStart(node, at);
      range.setEnd(node, at + 1);
      const isRtl = getComputedStyle(node.parentElement).direction === "rtl";
      const { left } = range.getBoundingClientRect();
      if (node.data[at].trim()) seen.push([left, node.data[at], isRtl]);
    }
  }
  return seen.sort((a, b) => a[0] - b[0]).map(([, character, isRtl]) => [character, isRtl]);
})"""


def explained(*texts, name="cl100k_base"):
    return Explainer(published(name)).explain(list(texts))


def at_last_step(page):
    page.fill("#steps input", "9999")
    return page


def latin_as_seen(page, box):
    """Each line as a reader of its Latin letters and punctuation sees it, from the left."""
    lines = page.run(AS_SEEN, f"{box} .line")
    drawn = ([c.translate(MIRRORED) if is_rtl else c for c, is_rtl in line] for line in lines)
    return ["".join(filter(str.isascii, line)) for line in drawn]


@pytest.mark.parametrize("name", ["r50k_base", "o200k_base"])
def test_code_reads_as_typed_on_its_own_line_and_inside_persian(visit, name):
    inserts = [CODE, "(iPhone 15)", "C++", "</div>", "3.14", "f()"]
    lines = ["این یک خط فارسی است", CODE]
    lines += [f"دیروز دوستم نوشت {insert} و رفت" for insert in inserts]
    page = at_last_step(visit(explained("\n".join(lines), name=name), WIDE))
    expected = [text.replace(" ", "") for text in ["", CODE, *inserts]]
    for box in ("#words", "#state", "#tokens"):
        assert page.each(f"{box} .line", "line => line.dir") == ["rtl", "ltr", *["rtl"] * 6]
        assert latin_as_seen(page, box) == expected
    assert page.each("#text .line", "line => line.dir") == ["rtl", "ltr", *["rtl"] * 6]


@pytest.mark.parametrize("name", ["bert-uncased", "t5", "llama2"])
def test_lines_keep_their_directions_where_line_ends_are_dropped_or_words_unknown(
    visit, tokenizer, name
):
    explanation = tokspec.explain(tokenizer(name), "سلام دنیا\nthe ferry, a river.")
    page = at_last_step(visit(explanation, WIDE))
    for box in ("#state", "#tokens"):
        assert page.each(f"{box} .line", "line => line.dir") == ["rtl", "ltr"]
        assert latin_as_seen(page, box)[1] == "theferry,ariver."


@pytest.mark.parametrize("text", ["او گفت (سلام دنیا) و رفت", "He said (سلام دنیا) and then left"])
def test_brackets_around_persian_face_inward(visit, text):
    page = at_last_step(visit(explained(text), WIDE))
    for box in ("#words", "#state", "#tokens"):
        assert "()" in latin_as_seen(page, box)[0]


def test_a_line_runs_the_way_of_its_own_sentence_and_not_of_what_it_quotes(visit):
    directions = {
        "BBC این خبر را منتشر کرد": "rtl",
        "گوشی Samsung Galaxy Ultra خریدم": "rtl",
        "گوشی (Samsung Galaxy Ultra)": "rtl",
        "(سلام دنیا)": "rtl",
        "کتاب means book": "ltr",
        'print("سلام دنیا، حال شما چطور است")': "ltr",
        "x = 'سلام دنیا';": "ltr",
        "});": "ltr",
    }
    page = at_last_step(visit(explained("\n".join(directions)), WIDE))
    for box in ("#text", "#words", "#state", "#tokens", "#decoded"):
        assert page.each(f"{box} .line", "line => line.dir") == list(directions.values())
    assert latin_as_seen(page, "#state")[5:7] == ['print("")', "x='';"]


def test_the_label_of_an_invisible_character_is_no_latin_word(visit, tokenizer):
    page = visit(tokspec.explain(tokenizer("word"), "به\u200cما"))
    assert page.texts("#tokens .source .code") == ["ZWNJ"]
    assert page.each("#tokens .line", "line => line.dir") == ["rtl"]


@pytest.mark.parametrize("before", ["", "He wrote a long sentence about the grammar of Persian: "])
def test_persian_runs_from_the_right_with_its_bars_on_that_side(visit, before):
    page = at_last_step(visit(explained(before + PERSIAN[:-1]), WIDE))
    places = [box["right"] for box in page.boxes("#state [dir=rtl] .piece")]
    assert len(places) == 37 and places == sorted(places, reverse=True)
    bars = page.each("#state [dir=rtl] .start", "piece => getComputedStyle(piece).borderRightWidth")
    assert bars == ["3px"] * len(PERSIAN.split())


def test_each_text_of_a_pair_and_each_run_in_it_has_its_own_direction(visit):
    page = visit(explained("I read the books.", "کتاب New York را 123456 بار خواندم"))
    assert page.texts("#tokens .muted") == ["First text", "Second text"]
    assert latin_as_seen(page, "#tokens") == ["Ireadthebooks.", "123456NewYork"]


def test_the_bytes_of_a_token_read_from_the_left_in_persian_too(visit):
    page = visit(explained("کتاب\u200cها"))
    while "E2 80" not in page.texts("#state .bytes"):
        page.find("#steps .next").click()
    lefts = page.run("""
        const all = [...document.querySelectorAll("#state .bytes")];
        const text = all.find((node) => node.textContent === "E2 80").firstChild;
        return [0, 3].map((at) => {
            const range = new Range();
            range.setStart(text, at);
            range.setEnd(text, at + 1);
            return range.getBoundingClientRect().left;
        })""")
    assert lefts[0] < lefts[1]


def test_the_labs_cards_turn_as_the_text_is_edited(visit, tokenizer):
    with tokspec.lab(tokenizer("gpt2"), wait=False) as lab:
        page = visit(lab.url, WIDE)
        for text in (CODE, f"سلام دنیا\n{CODE}", f"سلام دنیا {CODE}", "سلام (Pro 15) دنیا"):
            page.fill("#text", text)
            page.expect("#decoded .prose", [text])
            latin = "".join(c for c in text if c.isascii() and not c.isspace())
            assert latin_as_seen(page, "#results")[-1] == latin
