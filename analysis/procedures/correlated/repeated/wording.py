"""The trial's answer in sentences, and its equation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.model.multiplicity import ADJUSTED
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Text, compose, joined, msg, number
from analysis.data.table import Table
from analysis.design.matrix import expand
from analysis.estimators.algebra import Floats
from analysis.models.spec import ModelSpec
from analysis.procedures.correlated.repeated.means import Means
from analysis.procedures.correlated.repeated.tables import Rows, course_p
from analysis.results.result import Sentences

MOST_QUOTED = 3


def equation(table: Table, options: ModelSpec) -> Text:
    visit = msg("visit")
    parts: list[Text] = [
        compose("{name} × {visit}", name=name, visit=visit) for name in (options.group, options.baseline) if name
    ]
    parts += (" × ".join(term) for term in expand(options.terms))
    left = compose(options.family.scale(options).formula, y=(options.layout == "long" and options.outcome) or "y")
    return compose("{left} = {right} + ε", left=left, right=joined(" + ", [visit, *parts]))


def _figures(means: Means, row: dict[str, Any]) -> Text:
    """To stand in brackets."""
    said = means.model.outcome.written(row["estimate"], row["low"], row["high"])
    said["measure"] = msg("ratio") if means.model.outcome.is_multiplicative else msg("difference")
    figures = msg("{measure} {value}, 95% CI {low} to {high}; p {p:p_is}", **said, p=row["p"])
    if row.get(ADJUSTED, row["p"]) < SIGNIFICANCE or row["p"] >= SIGNIFICANCE:
        return figures
    return msg("{figures}, but adjusted p {adjusted:p_is}", figures=figures, adjusted=row[ADJUSTED])


def _mean_of(means: Means) -> Text:
    outcome = means.model.outcome
    if outcome.is_multiplicative:
        return msg("the geometric mean of {outcome}", outcome=outcome.title)
    return msg("the mean of {outcome}", outcome=outcome.title)


def _group(means: Means, group: int) -> Text:
    """Bare codes say nothing without their variable."""
    assert means.group
    if isinstance(means.group.column.levels[group].name, str):
        return means.groups[group]
    return compose("{name} = {level}", name=means.group.title, level=means.groups[group])


def _at_visit(means: Means, group: int, visit: int, row: dict[str, Any]) -> Text:
    outcome, pair = means.model.outcome, [group, means.reference]
    first, second = outcome.natural(means.model.wald(means.rows[pair, visit]).value)
    style = "number" if outcome.is_multiplicative else outcome.effect_style(row["low"], row["high"])
    return msg(
        "At {visit}, {mean} was {first} with {group} and {second} with {reference} ({figures}).",
        visit=_visit(means, visit),
        mean=_mean_of(means),
        first=number(first, style),
        group=_group(means, group),
        second=number(second, style),
        reference=_group(means, means.reference),
        figures=_figures(means, row),
    )


def _visit(means: Means, at: int) -> Text:
    """“Week 8” speaks for itself, and a bare “8” does not."""
    level = means.visit.column.levels[at]
    if isinstance(level.name, str):
        return msg("the visit “{name}”", name=level.title)
    return compose("{name} = {level}", name=means.visit.title, level=level.title)


def _last(parts: list[Rows]) -> int | None:
    """The last visit at which every part has an estimate."""
    return next((at for at in reversed(range(len(parts[0]))) if all("p" in part[at] for part in parts)), None)


def _between(means: Means, gaps: list[Rows], in_change: list[Rows]) -> Iterator[Text]:
    if len(gaps) <= MOST_QUOTED and (at := _last(gaps)) is not None:
        yield from (_at_visit(means, group, at, part[at]) for group, part in zip(means.compared, gaps, strict=True))
        if means.baseline is not None:
            yield msg("These figures were adjusted for the baseline.")
        elif at and all("p" in part[at - 1] for part in in_change):
            yield from (
                msg(
                    "The change from {start} was compared too ({pair}: {figures}).",
                    start=_visit(means, 0),
                    pair=means.against(group),
                    figures=_figures(means, part[at - 1]),
                )
                for group, part in zip(means.compared, in_change, strict=True)
            )
    p = course_p(means)
    if p < SIGNIFICANCE:
        yield msg("The difference between groups changed between visits (group × visit interaction, p {p:p_is}).", p=p)
    elif p >= SIGNIFICANCE:
        yield msg("The group × visit interaction was not significant (p {p:p_is}).", p=p)


def _ends(means: Means) -> Floats:
    fitted = means.model.wald(means.rows[0]).value
    return means.model.outcome.natural(np.array([fitted[0] if means.baseline is None else means.origin, fitted[-1]]))


def _alone(means: Means, changes: Rows) -> Iterator[Text]:
    p = course_p(means)
    if "p" in changes[-1]:
        yield msg(
            "From {start} to {visit}, {mean} went from {first} to {last} ({figures}).",
            start=_visit(means, 0) if means.baseline is None else msg("the baseline"),
            visit=_visit(means, len(means.visits) - 1),
            mean=_mean_of(means),
            **dict(zip(("first", "last"), _ends(means), strict=True)),
            figures=_figures(means, changes[-1]),
        )
    visits = msg("the visits") if means.baseline is None else msg("the visits after the baseline")
    if p < SIGNIFICANCE:
        yield msg("The mean differed between {visits} (p {p:p_is}).", visits=visits, p=p)
    elif p >= SIGNIFICANCE:
        yield msg("The mean did not differ significantly between {visits} (p {p:p_is}).", visits=visits, p=p)


def answer(means: Means, gaps: list[Rows], within: list[Rows], in_change: list[Rows]) -> Sentences:
    return Sentences("conclusion", tuple(_between(means, gaps, in_change) if gaps else _alone(means, within[0])))
