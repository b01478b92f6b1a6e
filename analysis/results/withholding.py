"""Anything that leaves the window, without the values that identify a person."""

from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from analysis.data.personal import Personal
from analysis.data.table import Column
from analysis.results.table import Columnar

Held = TypeVar("Held")


def withheld(value: Held) -> Held:
    """A result, a table, a figure or a message, with an alias in place of each such value, however deep it lies."""
    return _withheld(value)


def _withheld(value: Any) -> Any:
    if isinstance(value, str | float | int | None):
        return value
    if isinstance(value, Personal):
        return value.alias
    if isinstance(value, Column):
        # Points take their labels from it as they are painted. Without it, they go by their row's number.
        return None if value.identifying else value
    if isinstance(value, Columnar):
        return Columnar(**_withheld(value.columns))
    if isinstance(value, np.ndarray):
        return np.frompyfunc(_withheld, 1, 1)(value) if value.dtype == object else value
    if isinstance(value, dict):
        return {key: _withheld(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        items = list(map(_withheld, value))
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if is_dataclass(value) and not isinstance(value, type):
        return _with_fields_withheld(value)
    return value


def _with_fields_withheld(record: Any) -> Any:
    cleared = copy(record)
    for field in fields(record):
        object.__setattr__(cleared, field.name, _withheld(getattr(record, field.name)))
    return cleared
