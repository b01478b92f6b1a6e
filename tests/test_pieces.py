import numpy as np
import pytest

from analysis.core import pieces
from analysis.core.progress import Cancelled, listening
from analysis.core.quantiles import median


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "ROWS_AT_ONCE", 70)
    monkeypatch.setattr(pieces, "SORTED_AT_ONCE", 100)


def column(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.choice([0, 1, 99, 700])).round(rng.choice([0, 1, 9]))
    kinds = values, np.sort(values), np.where(values > -1, 0, values), values.astype(int), values.view(np.uint64)
    return kinds[seed % len(kinds)]


@pytest.mark.parametrize("seed", range(40))
def test_pieces_give_what_numpy_gives_in_one_call(seed):
    values = column(seed)
    other = np.random.default_rng(seed).integers(0, 3, len(values))
    assert np.array_equal(pieces.sort_order(values, stable=True), np.argsort(values, stable=True))
    assert np.array_equal(values[pieces.sort_order(values)], np.sort(values))
    assert np.array_equal(pieces.order_by(values, other), np.lexsort((other, values)))
    assert np.array_equal(pieces.rowwise(np.maximum, values, other), np.maximum(values, other))
    for ours, theirs in zip(pieces.distinct(values), np.unique(values, True, True)[1:], strict=True):
        assert np.array_equal(ours, theirs)


def test_missing_values_sort_last_in_their_own_order():
    values = np.random.default_rng(0).choice([np.nan, np.inf, -np.inf, 1, 2], 500)
    assert np.array_equal(pieces.sort_order(values, stable=True), np.argsort(values, stable=True))
    assert list(pieces.distinct(np.array([np.nan, 5, 2, 5]))[1]) == [2, 1, 0, 1]


def test_a_long_sort_can_be_cancelled_part_way():
    calls = iter(range(25))

    def cancel_later(_):
        if next(calls, None) is None:
            raise Cancelled

    with listening(cancel_later), pytest.raises(Cancelled):
        pieces.sort_order(np.random.default_rng(0).normal(size=700))


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_the_median_without_sorting_is_numpys(count):
    values = np.random.default_rng(count).integers(0, 40, count) * 1.0
    assert median(values) == median(values, np.ones(count)) == np.median(values)
