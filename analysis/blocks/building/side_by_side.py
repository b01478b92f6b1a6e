"""Several models' coefficients in one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.equations import named_for
from analysis.core.number_format import ratio_style
from analysis.core.text import Text, msg
from analysis.design.coding import Coding, Factor
from analysis.design.matrix import Design, Product
from analysis.models.comparing import term_test_name, term_tests
from analysis.models.fitted import FittedModel
from analysis.results.fields import TERM
from analysis.results.table import INDENT, STRONG, STYLE, Absent, Field, ResultTable

# More would not fit across a page.
MODELS_IN_A_TABLE = 3
Cells = dict[str, Any]


@dataclass(frozen=True)
class TermLine:
    """A coefficient, or the heading of a term that has several."""

    term: Product
    title: Text
    is_heading: bool = False
    indented: bool = False


@dataclass(frozen=True, eq=False)
class ModelColumn:
    """What the table needs of a model, which is far smaller than its design."""

    name: Text
    lines: dict[TermLine, Cells]
    # The name of the ratios, where they stand in place of coefficients.
    ratio: Text | None
    tests: Text


@dataclass(frozen=True)
class Footer:
    title: Text
    # One for each model; None leaves the cell empty.
    values: Sequence[Any]
    style: str = "statistic"


def model_column(name: Text, model: FittedModel[Any], *, as_ratios: bool = False) -> ModelColumn:
    design = model.design
    by_term: dict[Product, list[tuple[Text, Cells]]] = {}
    for one in model.equations:
        cells = _coefficient_cells(one, as_ratios)
        for coefficient, kept in zip(design.all_coefficients, design.kept, strict=True):
            own = next(cells) if kept else {"estimate": Absent(msg("dropped"))}
            by_term.setdefault(coefficient.term, []).append((named_for(one, model, coefficient.title), own))
    tests = term_tests(model) if any(len(own) > 1 for own in by_term.values()) else {}
    if as_ratios or not model.family.has_intercept:
        del by_term[()]
    lines: dict[TermLine, Cells] = {}
    for term, coefficients in by_term.items():
        titles, several = [title for title, _ in coefficients], len(coefficients) > 1
        if several:
            lines[TermLine(term, _heading(design, term), is_heading=True)] = (
                {"p": tests[term].p} if term in tests else {}
            )
            titles = levels if len(levels := _levels(design, term)) == len(titles) else titles
        elif _levels(design, term):
            titles = [_with_reference(titles[0], design.codings[term[0]])]
        lines |= {
            TermLine(term, title, indented=several): own for title, (_, own) in zip(titles, coefficients, strict=True)
        }
    return ModelColumn(name, lines, model.outcome.effect_title if as_ratios else None, term_test_name(model))


def _coefficient_cells(model: FittedModel[Any], as_ratios: bool) -> Iterator[Cells]:
    estimates = model.estimate(model.design.reported)
    for value, low, high, se, p in zip(*estimates.limits(as_ratios), estimates.se, estimates.p, strict=True):
        spread = {"low": low, "high": high} if as_ratios else {"se": se}
        yield {"estimate": NO_ESTIMATE} if np.isnan(value) else {"estimate": value, **spread, "p": p}


def _levels(design: Design, term: Product) -> list[Text]:
    coding = design.codings[term[0]] if len(term) == 1 else None
    return [coding.level_titles[level] for level in coding.others] if isinstance(coding, Factor) else []


def _heading(design: Design, term: Product) -> Text:
    title = design.term_title(term) if term else design.coefficients[0].title
    return _with_reference(title, design.codings[term[0]]) if _levels(design, term) else title


def _with_reference(title: Text, coding: Coding) -> Text:
    return msg("{name} (ref. {level})", name=title, level=coding.describe(coding.typical))


def line_row(line: TermLine) -> Cells:
    return {"term": line.title, INDENT: line.indented}


def side_by_side(
    key: str, title: Text, columns: Sequence[ModelColumn], footers: Sequence[Footer] = ()
) -> tuple[ResultTable, ...]:
    tables = []
    for start in range(0, len(columns), MODELS_IN_A_TABLE):
        part = dict(list(enumerate(columns, 1))[start : start + MODELS_IN_A_TABLE])
        filled = (footer for footer in footers if any(footer.values[number - 1] is not None for number in part))
        rows = [*_coefficient_rows(part), *(_footer_row(footer, part) for footer in filled)]
        reading = msg(
            "One column for each model; a term that a model lacks is blank. An estimate that moves when a variable "
            "leaves was confounded by it."
        )
        own_title = msg("{title} (continued)", title=title) if start else title
        fields = (TERM, *(field for number, column in part.items() for field in _fields(number, column)))
        tables.append(ResultTable(f"{key}:{start}" if start else key, own_title, fields, rows, reading, _notes(part)))
    return tuple(tables)


def _coefficient_rows(columns: dict[int, ModelColumn]) -> Iterator[Cells]:
    by_term: dict[Product, dict[TermLine, Cells]] = {}
    for number, column in columns.items():
        for line, cells in column.lines.items():
            row = by_term.setdefault(line.term, {}).setdefault(line, line_row(line))
            row |= {f"{key}_{number}": cell for key, cell in cells.items()}
            if "low" in cells:
                row.setdefault(STYLE, ratio_style(cells["low"], cells["high"]))
    return (row for term in sorted(by_term, key=len) for row in by_term[term].values())


def _footer_row(footer: Footer, columns: dict[int, ModelColumn]) -> Cells:
    values = {f"estimate_{number}": footer.values[number - 1] for number in columns}
    cells = {key: value for key, value in values.items() if value is not None}
    return {"term": footer.title, **cells, STYLE: footer.style, STRONG: True}


def _fields(number: int, column: ModelColumn) -> tuple[Field, Field]:
    style = "ratio" if column.ratio else "number"
    spread = Field(f"low_{number}", "", style, f"high_{number}") if column.ratio else Field(f"se_{number}", "")
    return Field(f"estimate_{number}", column.name, style, beside=spread), Field(f"p_{number}", msg("p"), "p")


def _notes(columns: dict[int, ModelColumn]) -> tuple[Text, ...]:
    first = next(iter(columns.values()))
    notes = [msg("{measure} (95% CI).", measure=first.ratio) if first.ratio else msg("Coefficient (standard error).")]
    headed = (column.tests for column in columns.values() if any(line.is_heading for line in column.lines))
    if tests := list(dict.fromkeys(headed)):
        notes.append(
            msg("The p beside a variable with several coefficients tests them together ({tests}).", tests=tests)
        )
    return tuple(notes)
