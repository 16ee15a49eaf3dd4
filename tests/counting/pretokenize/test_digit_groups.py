import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, pre_tokenizers

from tokspec.counting.pretokenize.splitters import DigitGroupsStep
from tokspec.kernels.pieces import Pieces
from tokspec.spec.schema.patterns import NAMED_PATTERNS, THREES_FROM_THE_RIGHT


@pytest.mark.parametrize(
    ("digits", "pattern"),
    [("[0-9]", NAMED_PATTERNS["superbpe"]), (r"\p{N}", THREES_FROM_THE_RIGHT)],
)
@given(st.lists(st.text("1234567٣১½ a", min_size=1, max_size=24), min_size=1))
def test_numbers_are_grouped_as_the_pattern_does(digits, pattern, texts):
    split = pre_tokenizers.Split(Regex(pattern), "isolated").pre_tokenize_str
    found = DigitGroupsStep(digits).apply(
        Pieces.of([text.encode() for text in texts], range(len(texts)))
    )
    expected = [(word.encode(), i) for i, text in enumerate(texts) for word, _ in split(text)]
    assert list(zip(found.texts(), found.counts.tolist(), strict=True)) == expected
