"""Analyses without what would name a patient."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg
from analysis.data.personal import HIDDEN
from analysis.data.table import FilterCount
from analysis.reports.figure_edits import Drawing, anonymous, anonymous_plot
from analysis.reports.reported import Reported
from analysis.results.result import Notice, Result, Section
from analysis.results.table import ResultTable
from analysis.results.withholding import withheld


def without_patients(analyses: Sequence[Reported]) -> list[Reported]:
    # Filters are shared, so a variable that one analysis uses as its id is an id for all.
    identifying = {name for analysis in analyses for name in analysis.identifying}
    return [
        replace(
            analysis,
            result=_result(withheld(analysis.result), identifying)
            if isinstance(analysis.result, Result)
            else Refusal(_masked(withheld(analysis.result.message), analysis.variables)),
            borrowed={key: anonymous_plot(withheld(figure)) for key, figure in analysis.borrowed.items()},
        )
        for analysis in analyses
    ]


def _result(result: Result, identifying: Set[str]) -> Result:
    return replace(
        result,
        flow=replace(result.flow, filters=tuple(_filter(each, identifying) for each in result.flow.filters)),
        notices=tuple(map(_notice, result.notices)),
        sections=tuple(map(_section, result.sections)),
    )


def _filter(step: FilterCount, identifying: Set[str]) -> FilterCount:
    """A filter that the user has not named goes by its condition, such as “id ≠ 98”."""
    if not isinstance(name := step.name, str):
        return step
    mentions = (re.search(rf"(?<!\w){re.escape(variable)}(?!\w)", name, re.IGNORECASE) for variable in identifying)
    if step.personal or any(mentions):
        return replace(step, name=msg("individual patients"), failed=step.failed if step.is_valueless else "")
    return step


def _notice(notice: Notice) -> Notice:
    """The reader still learns that there was a check, and why it matters."""
    unlisted = msg("A check named individual patients, whom this report does not list.")
    return replace(notice, finding=unlisted) if notice.personal else notice


def _section(section: Section) -> Section:
    kept = (block for block in section.blocks if not (isinstance(block, ResultTable) and block.personal))
    return replace(section, blocks=tuple(anonymous(block) if isinstance(block, Drawing) else block for block in kept))


def _masked(value: Any, variables: Set[str]) -> Any:
    """A refusal may quote an id or a cell. Of the data's words, only the names of variables are kept."""
    if isinstance(value, Message):
        if value.arguments and not value.translated and not any(map(_is_text, value.arguments.values())):
            # A cell that holds a number.
            return HIDDEN
        return replace(value, arguments={name: _masked(each, variables) for name, each in value.arguments.items()})
    if isinstance(value, list | tuple):
        return [_masked(each, variables) for each in value]
    return HIDDEN if isinstance(value, str) and value not in variables else value


def _is_text(value: Any) -> bool:
    return isinstance(value, str | Message | list | tuple)
