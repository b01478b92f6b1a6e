"""The trial's answer in sentences, and its equation."""

from collections.abc import Iterator
from typing import Any

from analysis.blocks.model.multiplicity import ADJUSTED
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Text, compose, joined, listed, msg
from analysis.data.table import Table
from analysis.design.matrix import expand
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
    written = means.model.outcome.written(row["estimate"], row["low"], row["high"])
    if row.get(ADJUSTED, row["p"]) < SIGNIFICANCE or row["p"] >= SIGNIFICANCE:
        return msg("{value} (95% CI {low} to {high}; p {p:p_is})", **written, p=row["p"])
    return msg(
        "{value} (95% CI {low} to {high}; p {p:p_is}, but adjusted p {adjusted:p_is})",
        **written,
        p=row["p"],
        adjusted=row[ADJUSTED],
    )


def _last(parts: list[Rows]) -> int | None:
    """The last visit at which every part has an estimate."""
    return next((at for at in reversed(range(len(parts[0]))) if all("p" in part[at] for part in parts)), None)


def _quoted(means: Means, parts: list[Rows], at: int) -> Text:
    quotes = [
        msg("{figures} for {pair}", figures=_figures(means, part[at]), pair=means.against(group))
        for group, part in zip(means.compared, parts, strict=True)
    ]
    return listed(quotes)


def _between(means: Means, gaps: list[Rows], in_change: list[Rows]) -> Iterator[Text]:
    outcome = means.model.outcome
    if len(gaps) <= MOST_QUOTED and (at := _last(gaps)) is not None:
        said = {"visit": means.visits[at], "measure": outcome.effect_name}
        said |= {"outcome": outcome.title, "figures": _quoted(means, gaps, at)}
        if means.baseline is None:
            yield msg("At the last visit ({visit}), the {measure} of {outcome} was {figures}.", **said)
        else:
            yield msg(
                "At the last visit ({visit}), adjusted for the baseline, the {measure} of {outcome} was {figures}.",
                **said,
            )
        if means.baseline is None and at and all("p" in part[at - 1] for part in in_change):
            figures = _quoted(means, in_change, at - 1)
            yield msg(
                "For the change from the first visit ({start}), it was {figures}.", start=means.start, figures=figures
            )
    p = course_p(means)
    if p < SIGNIFICANCE:
        yield msg("The difference between groups changed between visits (group × visit interaction, p {p:p_is}).", p=p)
    elif p >= SIGNIFICANCE:
        yield msg("The group × visit interaction was not significant (p {p:p_is}).", p=p)


def _alone(means: Means, changes: Rows) -> Iterator[Text]:
    outcome, p = means.model.outcome, course_p(means)
    if "p" in changes[-1]:
        yield msg(
            "Between {start} and the last visit ({visit}), the {measure} of {outcome} was {figures}.",
            start=means.start,
            visit=changes[-1]["visit"],
            measure=outcome.effect_name,
            outcome=outcome.title,
            figures=_figures(means, changes[-1]),
        )
    if p < SIGNIFICANCE:
        yield msg("The mean differed between visits (p {p:p_is}).", p=p)
    elif p >= SIGNIFICANCE:
        yield msg("The mean did not differ significantly between visits (p {p:p_is}).", p=p)


def answer(means: Means, gaps: list[Rows], within: list[Rows], in_change: list[Rows]) -> Sentences:
    return Sentences("conclusion", tuple(_between(means, gaps, in_change) if gaps else _alone(means, within[0])))
