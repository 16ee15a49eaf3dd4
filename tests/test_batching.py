from itertools import count

from tokspec.batching import batches


def test_a_batch_ends_with_the_item_that_fills_it():
    assert list(batches(["a", "long one", "b", "c"], 5)) == [["a", "long one"], ["b", "c"]]


def test_empty_items_fill_a_batch_and_no_items_give_none():
    assert list(batches([""] * 5, 2)) == [["", ""], ["", ""], [""]]
    assert list(batches([], 2)) == []


def test_no_item_is_read_ahead_of_its_batch():
    numbers = count(1)
    assert next(batches(numbers, 9, weigh=int)) == [1, 2, 3]
    assert next(numbers) == 4
