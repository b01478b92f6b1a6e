"""The effect on the outcome: its table, its sentence, and the curves of a time to an event."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import Groups
from analysis.blocks.describing.wording import points
from analysis.blocks.model.e_value import EValue
from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.propensity_wording import group_names
from analysis.blocks.survival.curves import GroupCurves
from analysis.core.text import Text, compose, joined, msg, number, with_semicolons
from analysis.models.counted import Rate
from analysis.models.propensity.study import Found, Study
from analysis.models.time_to_event import Hazard
from analysis.results.fields import MEASURE_FIELDS, P, under_heading
from analysis.results.figure import Figure
from analysis.results.table import STYLE, Field, ResultTable

MOST_QUOTED = 4
_NAMES = {"difference": msg("risk difference"), "ratio": msg("risk ratio")}
_SUBJECTS = {"difference": msg("the risk difference"), "ratio": msg("the risk ratio")}


def effect_table(study: Study) -> ResultTable:
    assert study.outcome is not None
    rows: list[dict[str, Any]] = []
    by_category = study.found[0].measure.heading is not None
    for heading, found in groupby(
        sorted(study.found, key=lambda one: by_category and one.measure.role != "effect"), _heading
    ):
        own = [_row(study, one) for one in found]
        rows += own if heading is None else under_heading("measure", heading, own)
    fields = [*MEASURE_FIELDS, P]
    if study.sample.imputed is not None:
        fields.append(Field("missing_information", msg("Missing information"), "percent"))
    treated, control = group_names(study)
    compared = msg("Differences and ratios compare “{treated}” with “{control}”.", treated=treated, control=control)
    reading = msg(
        "These effects are marginal: they compare whole groups. A marginal odds or hazard ratio lies nearer to 1 than "
        "the one of a regression, even without confounding. Only the confounders listed have been allowed for."
    )
    said = {"treatment": study.factor.title, "outcome": study.outcome.subject}
    title = (
        msg("Effect of {treatment} on {outcome}, after matching", **said)
        if study.scheme.method == "matching"
        else msg("Effect of {treatment} on {outcome}, after weighting", **said)
    )
    return ResultTable("effects", title, tuple(fields), rows, reading, (compared,))


def _heading(found: Found) -> Text | None:
    measure = found.measure
    return measure.heading or (measure.title if measure.role in ("treated", "control") else None)


def _row(study: Study, found: Found) -> dict[str, Any]:
    measure, names = found.measure, dict(zip(("treated", "control"), group_names(study), strict=True))
    is_group, title = measure.role in names, names.get(measure.role, measure.title)
    if np.isnan(found.value):
        return {"measure": title, "estimate": NO_ESTIMATE}
    assert study.outcome is not None
    style = study.outcome.effect_style(found.low, found.high, measure.scale == "log" and not is_group)
    row = {"measure": title, "estimate": found.value, "se": found.se, "low": found.low, "high": found.high}
    if measure.is_percent:
        style = "percent" if is_group else "points"
    row |= {STYLE: style} | ({} if is_group else {"p": found.p, "df": found.df})
    if study.sample.imputed is not None and not is_group:
        row["missing_information"] = compose("{share:.0%}", share=found.missing_information)
    return row


def _written(study: Study, found: Found) -> dict[str, Any]:
    assert study.outcome is not None
    measure, figures = found.measure, (found.value, found.low, found.high)
    if not measure.is_percent or measure.scale == "log":
        return study.outcome.written(*figures, measure.scale == "log")
    return {"value": points(found.value), "low": number(found.low, "points"), "high": number(found.high, "points")}


def _quoted(study: Study, found: Found, *, with_p: bool) -> Text:
    assert study.outcome is not None
    measure = found.measure
    name = _NAMES.get(measure.role, study.outcome.effect_name)
    if np.isnan(found.p):
        text: Text = msg("{name}: {level}", name=name, level=NO_ESTIMATE.text)
    else:
        text = msg("{measure} {value}, 95% CI {low} to {high}", measure=name, **_written(study, found))
        text = with_semicolons([text, compose("p {p:p_is}", p=found.p)]) if with_p else text
    return text if measure.heading is None else msg("{name}: {level}", name=measure.heading, level=text)


def _sentence(study: Study, found: Found, *, with_p: bool) -> Text:
    assert study.outcome is not None
    effect = _SUBJECTS.get(found.measure.role, study.outcome.the_effect)
    if found.measure.role == "effect" and isinstance(study.outcome, Hazard):
        # The sentences before it are about one time.
        effect = msg("{effect} over the whole follow-up", effect=effect)
    if np.isnan(found.p):
        return msg("{effect:opening} could not be estimated.", effect=effect)
    said = {"effect": effect, **_written(study, found)}
    if with_p:
        return msg("{effect:opening} was {value} (95% CI {low} to {high}; p {p:p_is}).", p=found.p, **said)
    return msg("{effect:opening} was {value} (95% CI {low} to {high}).", **said)


def _value(study: Study, found: Found) -> Text:
    assert study.outcome is not None
    return compose("{x:percent}", x=found.value) if found.measure.is_percent else study.outcome.amount(found.value)


def effect_sentences(study: Study) -> Iterator[Text]:
    outcome, (treated, control) = study.outcome, group_names(study)
    assert outcome is not None
    said: dict[str, Any] = {"whom": _opening(study), "outcome": outcome.subject, "treated": treated, "control": control}
    first, second, effect = map(study.first, ("treated", "control", "effect"))
    assert effect is not None
    if not first or not second or first.measure.heading is not None or np.isnan(first.value + second.value):
        effects = [one for one in study.found if one.measure.role == "effect"][:MOST_QUOTED]
        figures = with_semicolons([_quoted(study, one, with_p=True) for one in effects])
        yield msg(
            "{whom}, the group “{treated}” was compared with “{control}” on {outcome}: {figures}.",
            figures=figures,
            **said,
        )
        return
    ratio = study.first("ratio") or effect
    beside = study.first("difference") if first.measure.is_percent else None
    compared = [
        *([_sentence(study, beside, with_p=np.isnan(ratio.p))] if beside else []),
        _sentence(study, ratio, with_p=True),
    ]
    said |= {"first": _value(study, first), "second": _value(study, second)}
    if isinstance(outcome, Hazard):
        what = msg(
            "the risk of {outcome} at {time}", outcome=outcome.subject, time=outcome.duration(study.horizon or 0)
        )
    elif first.measure.is_percent:
        what = msg("the risk of {outcome}", outcome=outcome.subject)
    elif isinstance(outcome, Rate):
        what = msg("the rate of {outcome} {per}", outcome=outcome.subject, per=outcome.denominator)
    elif first.measure.scale == "log":
        what = msg("the geometric mean of {outcome}", outcome=outcome.subject)
    else:
        what = msg("the mean of {outcome}", outcome=outcome.subject)
    del said["outcome"]
    seen = msg(
        "{whom}, {what} was {first} in the group “{treated}” and {second} in the group “{control}”.", what=what, **said
    )
    yield joined(" ", [seen, *compared])


def _opening(study: Study) -> Text:
    return {
        "matching": msg("In the matched patients"),
        "ate": msg("With both groups weighted to resemble all the patients"),
        "att": msg("With the controls weighted to resemble the treated"),
        "overlap": msg("With both groups weighted to resemble the patients who could have had either treatment"),
    }[study.scheme.method]


def e_value(study: Study) -> EValue | None:
    ratio, found = study.first("ratio"), study.first("ratio") or study.first("effect")
    if study.outcome is None or found is None or np.isnan(found.p) or study.outcome.equations():
        return None
    figures = np.array([found.value, found.low, found.high])
    return EValue.of_ratio(figures) if ratio else EValue.of_effect(study.outcome, figures, study.weights)


def curves(study: Study, outcome: Hazard) -> Figure:
    """Under imputation, with each patient's mean weight, and without bands, which would leave out its uncertainty."""
    kept, effect = study.kept > 0, study.first("effect")
    assert effect is not None
    sample, groups = study.sample.take(kept), Groups.of(study.factor.take(kept))
    weighted, counted = (
        GroupCurves(replace(sample, weights=own[kept]), outcome.take(kept), groups)
        for own in (study.weights, study.kept)
    )
    figure = weighted.figure(
        [compose("{x:opening}", x=_quoted(study, effect, with_p=False))], bands=study.sample.imputed is None
    )
    reading = msg(
        "The curves are those of the matched or weighted groups. The numbers at risk count real patients. If the "
        "curves cross, the hazard ratio is only an average: report the risks at a time."
    )
    return replace(
        figure,
        title=msg("Adjusted curves of {outcome}, by {name}", outcome=outcome.subject, name=study.factor.title),
        # The usual hover would give a sum of weights for a number of patients.
        layers=tuple(replace(layer, hover=None) for layer in figure.layers),
        help=reading,
        below=counted.figure().below,
    )
