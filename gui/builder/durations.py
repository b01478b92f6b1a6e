"""Fields for times of follow-up, which take and show years as the results do."""

import re
from typing import Any

import numpy as np

from analysis.core.text import render
from analysis.data.clock import Clock
from analysis.data.table import Kind, Table
from gui.builder.inputs import NumberField, NumbersField


class DurationField(NumberField):
    clock = Clock()

    def follow(self, table: Table, time: str) -> None:
        column = table.get(time)
        self.clock = Clock()
        if column is not None and column.kind is Kind.CONTINUOUS:
            self.clock = Clock.of(column, np.nanmax(column.numbers, initial=0))

    def _write(self, value: Any) -> str:
        return render(self.clock.written(value))

    def _number(self, text: str) -> float | None:
        return self.clock.read(text)


class DurationsField(NumbersField, DurationField):
    def _read(self, text: str) -> Any:
        """In “1; 5; 10 years”, the unit is that of all three."""
        times = re.sub(r"\s+(?=[^\W\d_])", "", text)
        words = re.findall(r"(?<=\d)[^\W\d_]+", times)
        if len(words) == 1 and times.rstrip().endswith(words[0]):
            times = re.sub(r"(?<=\d)(?=;|,?\s)", words[0], times)
        return super()._read(times)
