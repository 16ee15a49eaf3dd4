import numpy as np
import pytest
from support import need

from tokspec import InputError
from tokspec.analysis.explain.pasted_ids import read_ids

IDS = [101, 2292, 102]


@pytest.mark.parametrize(
    "pasted",
    [
        "101 2292 102",
        "101,2292,102",
        " 101,\r\n2292,\r\n102,\r\n",
        "\ufeff101\t2292;102",
        "[101, 2292, 102]",
        "(101, 2292, 102)",
        '["101", "2292", "102"]',
        "101，2292，102",
        "`[101, 2292, 102]`",
        "“\u200e101 2292 102”",
        "۱۰۱ ۲۲۹۲ ۱۰۲",
        "input_ids: 101 2292 102",
        "input_ids: 101 2292 102\nattention_mask: [1, 1, 1]",
        "{'input_ids': <tf.Tensor: shape=(1, 3), numpy=array([[101, 2292, 102]])>, 'labels': [1]}",
        "ids = [101, 2292, 102]",
        "Out[12]: [101, 2292, 102]",
        "tensor([[ 101, 2292,  102]], device='cuda:0', dtype=torch.int32)",
        "tensor([ 101., 2292.,  102.])",
        "<tf.Tensor: shape=(1, 3), dtype=int32, numpy=array([[ 101, 2292,  102]], dtype=int32)>",
        "tf.Tensor([ 101 2292  102], shape=(3,), dtype=int32)",
        '{"attention_mask": [1, 1, 1], "input_ids": [101, 2292, 102], "labels": [-100, 1, 2]}',
    ],
)
def test_ids_are_read_as_people_paste_them(pasted):
    assert read_ids(pasted) == IDS


def test_arrays_and_tensors_are_read_as_they_are_and_as_they_print():
    torch = need("torch")
    array, tensor = np.array(IDS, np.int32), torch.tensor([IDS], dtype=torch.int32)
    for value in (IDS, tuple(IDS), array, list(array), tensor, list(tensor[0])):
        assert read_ids(value) == read_ids(str(value)) == read_ids(repr(value)) == IDS
    assert read_ids(np.arange(2000)) == read_ids(range(2000)) == list(range(2000))
    assert read_ids(101) == [101]


def test_a_tokenizers_output_gives_its_input_ids(tokenizer):
    built = tokenizer("bert-uncased")
    encoding = built.bundle.backend.encode("the ferry")
    assert read_ids(encoding) == encoding.ids
    for output in (built.tokenizer("the ferry"), built.tokenizer("the ferry", return_tensors="np")):
        assert read_ids(output) == read_ids(str(output)) == encoding.ids


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ("[]", "no ids"),
        ("101 hello 102", "'hello' is not a token id"),
        ("101 2.5", "'2.5' is not a token id"),
        ("101-102", "'101-102' is not a token id"),
        ([101, True], "'True' is not a token id"),
        (str(np.arange(2000)), "cut short"),
        ("[[101, 102], [101, 103]]", "2 sequences"),
        ("{'input_ids': tensor([[101, 102],\n [101, 103]])}", "2 sequences"),
        ("((101, 102), (101, 103))", "2 sequences"),
        ("101 2,292 102", "2,292 could be one id or several"),
        ("50,000", "50,000 could be one id or several"),
    ],
)
def test_what_is_not_one_clear_sequence_is_refused(pasted, message):
    with pytest.raises(InputError, match=message):
        read_ids(pasted)
