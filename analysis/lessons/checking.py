"""Whether the analysis on screen is the one that a step asks for, and whether an answer agrees with its result."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, cast

from analysis.core.options import Choice, Control, Options, controls, from_json, to_json
from analysis.core.text import Message, current_language, msg
from analysis.data.project import Analysis
from analysis.data.table import Table
from analysis.lessons.finding import find_block, find_cell
from analysis.lessons.lesson import Cell, LessonStep
from analysis.procedures import registry
from analysis.results.decimals import with_even_decimals
from analysis.results.result import Result
from analysis.results.table import ResultTable, cell_style, cell_text

Verdict = Literal["right", "wrong", "too_rough", "not_a_number"]
# An answer may be rounded, as long as that moves it by less than this share.
ROUGHEST = 0.05
# In units of the last digit typed: a little over a half, for those who round a figure that is already rounded.
ROUNDING = 0.55
_NUMBER = re.compile(r"(-?(?:\d{1,20}\.?\d{0,20}|\.\d{1,20}))(%?)[^\W\d]*\.?")
# What may come before the number, as in “p = 0.29” and “p < 0.001”.
_NAME = re.compile(r"^[^=≈:]*[=≈:]|^[^\W\d]+(?=[<>])")
# The first of a cell's several numbers, in English: “44 (33.8%)”.
_LEADING = re.compile(r"(−?[\d,]*\.?\d+)(%?)\s[(\[±]")


def difference(step: LessonStep, shown: Analysis | None, patient_id: str = "") -> Message | None:
    """The first thing left to do. Options that the step does not name are the student's to choose."""
    entry = registry.REGISTRY[step.analysis]
    if shown is None or shown.procedure != step.analysis:
        return msg("This step needs {menu} ▸ {analysis}.", menu=entry.menu, analysis=entry.title)
    record = registry.load(step.analysis).options
    wanted, found = (_spelt_out(from_json(record, options)) for options in (step.options, shown.options))
    found.setdefault("id", patient_id)
    labelled = stored_controls(record) | {
        "filter": Control(msg("Analyse a subgroup")),
        "id": Control(msg("Patient id")),
    }
    for key in step.options:
        if key != "variables" and _unordered(wanted.get(key)) != _unordered(found.get(key)):
            return msg(
                "“{option}” is not yet as this step asks.", option=labelled[key].label if key in labelled else key
            )
    for name, settings in wanted.get("variables", {}).items():
        if settings != found.get("variables", {}).get(name, {}):
            return msg("The settings of “{name}” are not yet as this step asks.", name=name)
    return None


def stored_controls(record: type[Options]) -> dict[str, Control]:
    """By the names that options have in JSON, and so in a lesson."""
    stored = dict(zip(record.__struct_fields__, record.__struct_encode_fields__, strict=True))
    return {stored[name]: control for name, control in controls(record).items()}


def _spelt_out(options: Options) -> dict[str, Any]:
    """A choice that is left open stands for the first on offer."""
    choices = ((key, each) for key, each in controls(type(options)).items() if isinstance(each, Choice))
    left_open = {key: next(iter(each.open_to(options)), None) for key, each in choices if getattr(options, key) is None}
    return to_json(options) | left_open


def _unordered(option: Any) -> Any:
    """The order in which terms were added makes no other model."""
    if isinstance(option, list):
        return _unordered(option[0]) if len(option) == 1 else frozenset(map(_unordered, option))
    if isinstance(option, dict):
        return frozenset((key, _unordered(value)) for key, value in option.items())
    return option


@dataclass(frozen=True)
class Expected:
    """A cell of the result: as it is printed, and unrounded if it is a number."""

    printed: str
    number: float | None

    @classmethod
    def of(cls, cell: Cell, result: Result, data: Table, language: str | None = None) -> "Expected":
        field, position = find_cell(result, cell, data)
        row = with_even_decimals(cast(ResultTable, find_block(result, cell.table))).rows[position]
        value, alone = row[field.key], replace(field, upper=None, beside=None)
        printed = cell_text(alone, row, language or current_language())
        if isinstance(value, Message) and (first := _LEADING.match(cell_text(alone, row, "en"))):
            value = float(first[1].replace(",", "").replace("−", "-")) / (100 if first[2] else 1)
        if isinstance(value, Real) and cell_style(field, row) == "points":
            value = 100 * float(value)
        return cls(printed, float(value) if isinstance(value, Real) else None)

    def judge(self, typed: str) -> Verdict:
        answer = _NAME.sub("", _bare(typed)).lstrip("+#")
        if _bare(self.printed) in (answer, _bare(typed)):
            return "right"
        if self.number is None:
            return "wrong"
        if abs(self.number) >= 1000 and re.search(r"\d,\d{3}(?!\d)", typed):
            # The comma parts the thousands.
            answer = _NAME.sub("", _bare(re.sub(r",(?=\d{3}(?!\d))", "", typed)))
        if not (parts := _NUMBER.fullmatch(answer)):
            return "not_a_number"
        given = Decimal(parts[1])
        # Where the table prints a percentage, 65.7 and 0.657 both say it.
        readings = [given.scaleb(-2)] if parts[2] else [given, given.scaleb(-2)][: 1 + ("%" in self.printed)]
        verdicts = {_compare(reading, self.number) for reading in readings}
        return "right" if "right" in verdicts else "too_rough" if "too_rough" in verdicts else "wrong"


class AnswerKey:
    """The right answers on one table, away from any window. Each analysis is run once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._results: dict[tuple[str, str], Result] = {}

    def expected(
        self, step: LessonStep, options: dict[str, Any] | None = None, language: str | None = None
    ) -> Expected:
        """With the step's own options, unless others are given."""
        assert step.answer
        procedure = registry.load(step.analysis)
        asked = from_json(procedure.options, step.options if options is None else options)
        if (key := (step.analysis, repr(asked))) not in self._results:
            self._results[key] = procedure.run(self.table, asked)
        return Expected.of(step.answer, self._results[key], self.table, language)


def _bare(text: str) -> str:
    return "".join(text.casefold().split()).replace(",", ".").replace("−", "-").lstrip("+#")


def _compare(given: Decimal, value: float) -> Verdict:
    error, last_digit = abs(float(given) - value), 10.0 ** int(given.as_tuple().exponent)
    # Zeros typed after the printed digits claim no more precision than the table has.
    if not error <= max(ROUNDING * last_digit, abs(value) * 1e-3):
        return "wrong"
    return "right" if error <= ROUGHEST * abs(value) else "too_rough"
