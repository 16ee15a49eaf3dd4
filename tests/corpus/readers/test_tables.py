"""CSV, TSV and tables of counts, as spreadsheets and people save them."""

import csv

import pytest
from support import need

from tokspec import InputError
from tokspec.corpus.blocks import unpack
from tokspec.corpus.corpus import Corpus
from tokspec.spec.schema.sources import Source

TEXTS = ["Hello, wörld", 'She said "hi"', "more; text"]
CSV = 'id,text\n1,"Hello, wörld"\n2,"She said ""hi"""\n3,more; text\n'
SAVED = {
    "clean": CSV,
    "CRLF and UTF-16": CSV.replace("\n", "\r\n").encode("utf-16"),
    "CR": CSV.replace("\n", "\r"),
    "semicolons": 'sep=;\nid;text\n1;Hello, wörld\n2;"She said ""hi"""\n3;"more; text"\n',
    "tabs": 'id\ttext\n1\tHello, wörld\n2\tShe said "hi"\n3\tmore; text\n',
    "pipes": 'id|text\n1|Hello, wörld\n2|"She said ""hi"""\n3|more; text\n',
    "pipes and no header": '1|Hello, wörld\n2|"She said ""hi"""\n3|more; text\n',
    "two tables joined": CSV.replace("3,", "id,text\n3,"),
    "spaces after commas": 'id, text\n1, "Hello, wörld"\n2, "She said ""hi"""\n3, more; text\n',
    "a title": "Reviews, 2024\nExported today\n\n" + CSV,
    "a padded title": "Reviews,\n,\n" + CSV.replace("id,text", "id,review"),
    "blank rows": CSV.replace("\n", "\n,\n\n"),
    "another case": CSV.replace("id,text", "ID,Text "),
    "another name": CSV.replace("id,text", "id,review"),
    "an unnamed index": CSV.replace("id,text", ",review"),
    "no header": CSV.removeprefix("id,text\n"),
    "a titled column": 'We asked.\n\ntext\nHello, wörld\n"She said ""hi"""\nmore; text\n',
    "one column": 'text\nHello, wörld\n"She said ""hi"""\nmore; text\n',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_gives_the_same_texts_however_it_was_saved(documents_in, content):
    assert documents_in("a.CSV", content) == TEXTS


def test_a_cell_may_have_many_lines(documents_in):
    text = "a; b, c\n" * 200
    assert documents_in("a.csv", f'id,body\n1,"{text}"\n2,end\n') == [text, "end"]


def test_a_long_cell_is_read_and_the_callers_limit_on_cells_never_changes(tmp_path, progress):
    limit, text = csv.field_size_limit(), "word " * 300_000
    (tmp_path / "a.csv").write_text(f"id,text\n1,{text}\n2,{text}\n3,{text}\n")
    blocks = Corpus([Source(path=str(tmp_path / "a.csv"))]).blocks(progress)
    assert next(unpack(block.data for block in blocks)) == text.encode()
    assert csv.field_size_limit() == limit < len(text)  # With the file half read.


def test_a_quote_in_an_unquoted_tsv_is_only_a_quote(documents_in):
    assert documents_in("a.tsv", 'text\tid\n"So," he said\t1\n"a\t2\n') == ['"So," he said', '"a']


def test_a_value_that_reads_text_is_no_header(documents_in):
    with pytest.raises(InputError, match=r"(?s)not clear.*kind.*body"):
        documents_in("a.csv", "kind,body\nimage,a cat\ntext,a dog\nimage,a bee\n")


@pytest.mark.parametrize("row", ["2,a,b", "2", '2,"a"b', '2,"never closed'])
def test_a_broken_row_stops_the_build_or_is_skipped_alone(documents_in, progress, row):
    with pytest.raises(InputError, match=r"a\.csv:3: (?s:.*)errors: skip"):
        documents_in("a.csv", f"id,text\n1,first\n{row}\n3,last\n")
    assert documents_in("a.csv", errors="skip") == ["first", "last"]
    assert "1 broken row(s) skipped" in progress.notes[0]


@pytest.fixture
def counts_in(tmp_path, blocks_of):
    def read_counts(content, name="a.tsv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (block,) = blocks_of(counts=name, **options)
        return dict(zip(map(bytes.decode, unpack([block.data])), block.counts, strict=True))

    return read_counts


COUNTS = {"the": 12000, ",": 30, '"': 9, "2024": 3}
TSV = 'the\t12000\n,\t30\n"\t9\n2024\t3\n'
SAVED_COUNTS = {
    "clean": TSV,
    "a header": "word\tcount\n" + TSV,
    "a title and blank rows": "Counts of 2024\n\t\nWord\tCount\n" + TSV.replace("\n", "\n\t\n"),
    "a title and no header": "A list from 2024\t\n\t\n" + TSV,
    "UTF-16 and CRLF": TSV.replace("\n", "\r\n").encode("utf-16"),
    "CR": TSV.replace("\n", "\r"),
    "a total": TSV + "Total\t12042\n",
    "commas": 'word,count\nthe,1.2E+04\n",",30.0\n"""",9\n2024,3\n',
    "semicolons, all quoted": '"the";"12000"\n",";"30"\n"""";"9"\n"2024";"3"\n',
    "spaces after semicolons": 'count; word\n12000; the\n30; ,\n9; "\n3; 2024\n',
    "spaces": TSV.replace("\t", " "),
    "uniq -c": '  12000 the\n     30 ,\n      9 "\n      3 2024\n',
    "more columns": 'rank\tfreq\tword\n1\t12000\tthe\n2\t30\t,\n3\t9\t"\n4\t3\t2024\n',
}


@pytest.mark.parametrize("content", SAVED_COUNTS.values(), ids=SAVED_COUNTS)
def test_a_table_gives_the_same_counts_however_it_was_saved(counts_in, content):
    assert counts_in(content) == COUNTS


def test_quotes_that_no_spreadsheet_wrote_belong_to_the_word(counts_in):
    assert counts_in('a\t3\n"b"\t2\n"c\t1\nd"\t1\n') == {"a": 3, '"b"': 2, '"c': 1, 'd"': 1}


@pytest.mark.parametrize("count", ["12,000", "12.000", "12 000", "n/a", "", "-1", "1.5", "1e99"])
def test_a_doubtful_count_is_refused_even_in_the_first_row(counts_in, count):
    with pytest.raises(InputError, match=r"a\.tsv:2: "):
        counts_in(f"word\tcount\nthe\t{count}\na\t2\nb\t1\n")


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("1\tthe\t3\n2\ta\t2\n3\tof\t1\n", [2, 3]),
        ("rank,word\n3,the\n2,a\n1,of\n", ["word", "rank"]),
        ("n,word\n3,the\n2,a\n1,of\n", ["word", "n"]),
        ("of\t1\na\t2\nthe\t3\n", [1, 2]),
        ("Wort\tAnzahl\nthe\t3\na\t2\nof\t1\n", ["Wort", "Anzahl"]),
    ],
)
def test_numbers_that_may_be_ranks_or_ids_are_a_question(counts_in, content, field):
    with pytest.raises(InputError, match="not clear which columns"):
        counts_in(content)
    assert counts_in(None, field=field) == {"the": 3, "a": 2, "of": 1}


@pytest.mark.parametrize("numbers", [[1, 2, 2, 4, 5], [7 * n % 60 for n in range(60)]])
def test_tied_ranks_and_shuffled_ids_are_a_question(counts_in, numbers):
    with pytest.raises(InputError, match="not clear which columns"):
        counts_in("".join(f"w{row}\t{number}\n" for row, number in enumerate(numbers)))
    assert sum(counts_in(None, field=[1, 2]).values()) == sum(numbers)


def test_a_row_of_data_above_a_header_is_no_title(documents_in):
    with pytest.raises(InputError, match="not clear"):
        documents_in("a.csv", "1,good morning\nid,text\n2,thank you\n3,see you\n")


def test_ranks_are_not_taken_for_words(counts_in):
    with pytest.raises(InputError, match="not clear which columns"):
        counts_in("rank,freq\n1,30\n2,20\n")


def test_format_settles_the_delimiter_of_a_table_of_counts(counts_in):
    assert counts_in("a 1,5\nb 2,3\n", "a.txt", format="csv") == {"a 1": 5, "b 2": 3}
    with pytest.raises(InputError, match=r"read as:\n  1: \['a 1,5'\]"):
        counts_in(None, "a.txt", format="tsv")


@pytest.mark.parametrize("options", [{"name": "a.jsonl"}, {"format": "json"}])
def test_counts_are_not_read_from_json(counts_in, options):
    with pytest.raises(InputError, match="which holds no table of counts"):
        counts_in(TSV, **options)


def test_counts_come_from_parquet_too(counts_in, tmp_path):
    table = need("pyarrow").table({"word": list(COUNTS), "count": list(COUNTS.values())})
    need("pyarrow.parquet").write_table(table, tmp_path / "a.parquet")
    assert counts_in(None, "a.parquet") == COUNTS


def test_a_table_of_counts_trains_like_its_text(build, tmp_path):
    (tmp_path / "a.tsv").write_text("Lower\t2\nlow\t5\nnewest\t6\n")
    text = " ".join(["Lower"] * 2 + ["low"] * 5 + ["newest"] * 6)
    from_counts = build("bert-uncased", {"counts": tmp_path / "a.tsv"})
    assert from_counts.bundle == build("bert-uncased", [text]).bundle


SENTENCES = [f"Sentence {number} is here." for number in range(30)]


@pytest.mark.parametrize(
    "cells",
    [["How are you?", *SENTENCES], [*SENTENCES[:19], "text", *SENTENCES], [SENTENCES[0], "text"]],
)
@pytest.mark.parametrize("row", ["{cell}", "{number},{cell}", "c-{number},{cell}"])
def test_no_row_of_a_table_without_a_header_vanishes(documents_in, cells, row):
    rows = "\n".join(row.format(number=number, cell=cell) for number, cell in enumerate(cells))
    if row.startswith("{number}"):
        assert documents_in("a.csv", rows) == cells
    else:
        with pytest.raises(InputError, match="header: false"):
            documents_in("a.csv", rows)
        assert documents_in("a.csv", header=False, field=1 + row.count(",")) == cells


@pytest.mark.parametrize(
    "content",
    [
        "good morning,guten Morgen\nthank you,danke\n",
        "text,2024\nGood day,7\nGood night,8\n",
        "id,text\nNummer,Satz\n1,Good day\n2,Good night\n",
        "text,kind\nText,Art\nGood day,a\n",
        "good morning,n/a\nthank you,0\nsee you,1\n",
        "good morning,unsure\nthank you,0\nsee you,1\ngo on,unsure\nwell done,1\n",
        "good morning\nthank you\ntext\nsee you\n",
        "text,hello there\nimage,a cat\ntext,a dog\n",
    ],
)
def test_a_row_that_may_be_a_header_is_a_question_that_shows_it(documents_in, content):
    with pytest.raises(InputError, match=r"(?s)header.*first rows are read as:\n  1: \['"):
        documents_in("a.csv", content)


def test_a_quote_that_opens_a_cell_of_an_unquoted_tsv_swallows_no_rows(documents_in):
    content = 'id\ttext\n1\t"So he said\n2\tand went\n3\tfor 12"\n'
    assert documents_in("a.tsv", content) == ['"So he said', "and went", 'for 12"']
    assert documents_in("a.tsv", 'id\ttext\n1\t"two\nlines"\n') == ["two\nlines"]


def test_a_field_that_the_first_row_names_makes_it_a_header(documents_in):
    rows = "Mood\tReview\ngood\tGreat film\nbad\tToo long for me.\n"
    assert documents_in("a.tsv", rows, field="review") == ["Great film", "Too long for me."]


def test_header_settles_a_first_row_that_may_be_either(documents_in):
    with pytest.raises(InputError, match="header: false"):
        documents_in("a.csv", "apple\npear\nplum\n")
    assert documents_in("a.csv", header=False) == ["apple", "pear", "plum"]
    assert documents_in("a.csv", header=True) == ["pear", "plum"]
    assert documents_in("a.csv", "a b,c d\ne f,g h\n", header=False, field=2) == ["c d", "g h"]


def test_delimiter_settles_a_table_that_splits_in_two_ways(documents_in):
    with pytest.raises(InputError, match='delimiter: ";"` or `delimiter: ","'):
        documents_in("a.csv", "1;Good day,2\n2;Good night,3\n")
    assert documents_in("a.csv", delimiter=";") == ["Good day,2", "Good night,3"]
    assert documents_in("a.csv", "id:text\n1:a, b\n", delimiter=":") == ["a, b"]


def test_a_tsv_that_was_saved_with_commas_is_read(documents_in):
    assert documents_in("a.tsv", CSV) == TEXTS


def test_a_title_and_a_header_are_named_in_the_summary(build, tmp_path):
    (tmp_path / "a.csv").write_text("Reviews\n" + CSV, "utf-8")
    assert "1 title row (Reviews); 1 header (id, text)" in str(build("word", tmp_path / "a.csv"))


def test_total_is_a_word_unless_it_is_the_last_row(counts_in):
    assert counts_in("a\t1\nb\t2\ntotal\t3\nc\t1\n") == {"a": 1, "b": 2, "total": 3, "c": 1}


def test_uniq_c_output_has_its_counts_first_though_its_words_are_numbers(counts_in):
    numbers = "".join(f"      2 {number}\n" for number in range(100, 160))
    assert counts_in(numbers + "      5 the\n") == {
        **{str(n): 2 for n in range(100, 160)},
        "the": 5,
    }


@pytest.mark.parametrize("content", ["word,count\nthe,30\na,2\n", "the,30\na,2\n"])
def test_word_counts_are_not_taken_for_text(documents_in, content):
    with pytest.raises(InputError, match="counts: PATH"):
        documents_in("a.csv", content)


def test_joined_tables_may_order_their_columns_differently(documents_in):
    content = "id,text\n1,one cat\ntext,id\ntwo cats,2\nid,text\n3,three cats\n"
    assert documents_in("a.csv", content) == ["one cat", "two cats", "three cats"]


def test_a_no_break_space_is_part_of_a_counted_word(blocks_of, tmp_path):
    (tmp_path / "a.txt").write_text("     12 the\n      5 10\xa0km\n      3 cat\n", "utf-8")
    [block] = blocks_of(counts="a.txt")
    assert (block.data.split(b"\xff")[2].decode(), block.counts) == ("10\xa0km", [12, 5, 3])


@pytest.mark.parametrize("row", ["{}\u3000{}\n", "{} {}\xa0\n"])
def test_other_spaces_may_stand_around_a_count(blocks_of, tmp_path, row):
    (tmp_path / "a.txt").write_text("".join(map(row.format, "的一是", [12, 5, 3])), "utf-8")
    assert blocks_of(counts="a.txt")[0].counts == [12, 5, 3]
