"""Numbers of any size give a result or a plain message, in every analysis."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.table import Kind
from analysis.procedures.registry import REGISTRY
from tests.procedures.test_standard import example, refusal_or_result, roles


def measurements(key):
    _, table, _ = example(key)
    columns = (table[name] for name in roles(key))
    return [column for column in columns if column.kind is Kind.CONTINUOUS and len(np.unique(column.values)) > 20]


def run_with(key, column, values):
    changed = replace(column, values=values, real=tuple(values[np.isfinite(values)].tolist()))
    return refusal_or_result(key, example(key)[1].with_columns([changed]))


@pytest.mark.parametrize("key", REGISTRY)
@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_a_variable_whose_squares_cannot_be_held_is_named(key, factor):
    for column in measurements(key):
        outcome = run_with(key, column, column.values * factor)
        assert not isinstance(outcome, Refusal) or render(column.title, "en") in render(outcome.message, "en")
