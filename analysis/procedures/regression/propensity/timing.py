"""Whether a confounder was recorded after the treatment began, as far as dates and names can tell."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.model.checks import without_term
from analysis.core.errors import Refusal
from analysis.core.options import Action
from analysis.core.text import msg
from analysis.data.formula.syntax import names_in
from analysis.data.names import words_of
from analysis.data.table import Column, Kind, Table
from analysis.models.propensity.study import Study
from analysis.procedures.regression.propensity.options import PropensityOptions
from analysis.results.result import Notice

_FILLERS = {"date", "dt", "day", "jour", "of", "de", "du", "d", "la", "le", "start", "debut", "on"}
_LATER = {"postop", "postoperative", "postoperatoire", "after", "apres", "discharge", "sortie", "followup"}


def timing_notices(table: Table, study: Study, options: PropensityOptions) -> Iterator[Notice]:
    dates = [column for column in table.columns if column.kind is Kind.DATE]
    started = table[options.started] if options.started else next(_dates_of(table[options.exposure], dates), None)
    if started is not None and started.kind is not Kind.DATE:
        raise Refusal(msg("“{name}” must hold dates.", name=started.title))
    rows = np.flatnonzero(np.isin(table.rows, study.sample.table.rows)) if started else np.arange(0)
    why = msg("What follows a treatment may be its consequence, and adjusting for it hides or distorts the effect.")
    for name in study.design.codings:
        if name not in table:
            continue
        column = table[name]
        remove: tuple[Action, ...] = (Action(msg("Remove {term}", term=column.title), without_term(options, (name,))),)
        remove *= len(study.design.codings) > 1
        for dated in _dates_of(column, dates) if started else ():
            assert started is not None
            if len(late := rows[np.floor(dated.numbers[rows]) > np.floor(started.numbers[rows])]):
                finding = msg(
                    "“{name}” is dated after the treatment in {n} of the patients "
                    "(“{dated}” is later than “{started}”).",
                    name=column.title,
                    n=len(late),
                    dated=dated.title,
                    started=started.title,
                )
                yield Notice("after_treatment", finding, why, actions=remove, rows=tuple(table.rows[late].tolist()))
                break
        else:
            if _reads_as_later(column):
                finding = msg("By its name, “{name}” may have been recorded after the treatment.", name=column.title)
                yield Notice("maybe_after_treatment", finding, why, "info", remove)


def _dates_of(column: Column, dates: list[Column]) -> Iterator[Column]:
    """Itself if it is a date, those that it is computed from, and those named after it: “crp_date” for “crp”."""
    sources = names_in(column.formula) if column.formula else ()
    names = [words for text in (column.name, column.label) if (words := set(words_of(text)) - _FILLERS)]
    for date in dates:
        is_named = any(set(words_of(text)) - _FILLERS in names for text in (date.name, date.label))
        if date is column or date.name in sources or is_named:
            yield date


def _reads_as_later(column: Column) -> bool:
    words = [*words_of(column.name), *words_of(column.label)]
    return bool(_LATER & {*words, *map(str.__add__, words, words[1:])})
