"""A yes/no outcome against one measurement: what the data show, and the curves that models draw through them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import ALL, groups_of, read_event, require_distinct, varying, written
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.model.checks import spline_actions
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, Term, with_variable
from analysis.core.text import Text, compose, msg, plural
from analysis.data.table import Column, Table
from analysis.design.sample import Sample
from analysis.models.spec import ModelSpec
from analysis.procedures.base import Procedure
from analysis.procedures.describe.binary_relation.figures import Curves, Drawing
from analysis.procedures.describe.binary_relation.options import FITS, RelationOptions
from analysis.procedures.describe.binary_relation.relation import Relation
from analysis.results.fields import N, P, interval, under_headings
from analysis.results.result import Answer, Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

Row = dict[str, Any]
MOST_GROUPS = 8


def compute(table: Table, options: RelationOptions) -> Result:
    require_distinct(options.outcome, options.measurement, options.group)
    model = Action(msg("Fit the logistic regression"), _as_logistic(options), "logistic")
    names = [options.outcome, options.measurement, options.group]
    counted = one_row_each(table, options, names, alternatives=lambda *_: (model,))
    sample = counted.sample
    (y, event), column = read_event(sample, options.outcome, options.event), sample[options.measurement]
    x, groups = varying(column), groups_of(sample, options.group, MOST_GROUPS)
    relations = [
        Relation(title, rows, x[rows], y[rows]) for title, rows in zip(groups.full_titles, groups.rows, strict=True)
    ]
    kinds = [kind for kind in FITS if getattr(options, kind)]
    curves = [{kind: curve for kind in kinds if (curve := relation.curve(kind))} for relation in relations]
    figures = Drawing(column, event, sample.members, options).figures(relations, curves)
    sections = [Section(msg("Plots"), figures)]
    if any(curves):
        sections.append(Section(msg("Fits"), tuple(_fits(column, relations, curves))))
    if options.proportions:
        sections.append(Section(msg("Proportions by quantile"), (_proportions(column, relations, options.quantiles),)))
    return Result(
        msg("Relation: {a} and {b}", a=sample[options.outcome].title, b=column.title),
        sample.flow,
        tuple(sections),
        (
            *counted.notices,
            *(
                notice
                for pair in zip(relations, curves, strict=True)
                for notice in _checks(*pair, sample, options, len(groups))
            ),
        ),
        (msg("Patients with “{event}”: {n:integer}.", n=y.sum(), event=event),),
        (*counted.methods, *_methods(column, event, options)),
        actions=(model,),
        answer=Answer(table="proportions"),
    )


def _as_logistic(options: RelationOptions) -> ModelSpec:
    name, group = options.measurement, options.group
    terms: tuple[Term, ...] = (name, group, (name, group)) if group else (name,)
    variables = (with_variable(options, group, type="categorical") if group else options).variables
    return ModelSpec(
        model="logistic", outcome=options.outcome, event=options.event, terms=terms, id=options.id, variables=variables
    )


def _within(relation: Relation, sentence: Text) -> Text:
    return (
        sentence if relation.title is ALL else compose("{group}. {sentence}", group=relation.title, sentence=sentence)
    )


def _fits(column: Column, relations: list[Relation], curves: list[Curves]) -> Iterator[Block]:
    rows: list[list[Row]] = [[{"fit": FITS[kind], **curve.figures()} for kind, curve in own.items()] for own in curves]
    yield ResultTable(
        "fits",
        msg("Fits on {name}", name=column.title_with_unit),
        (
            Field("fit", msg("Fit"), "text"),
            Field("intercept", msg("Intercept"), "precise"),
            Field("slope", msg("Slope"), "precise"),
            Field("se", msg("SE"), "precise"),
            interval("precise"),
            P,
        ),
        under_headings([relation.title for relation in relations], rows, "fit"),
        msg(
            "Each slope is on its own scale: the probability, its logit or its probit. A logistic slope is about 1.7 "
            "times the probit one, and the two curves hardly differ."
        ),
    )
    lines = [_reading(column, relation, own) for relation, own in zip(relations, curves, strict=True) if "logit" in own]
    if lines:
        yield Sentences("reading", tuple(lines))


def _reading(column: Column, relation: Relation, curves: Curves) -> Text:
    ends = relation.tally.scores[[0, -1]]
    first, last = curves["logit"].at(ends)
    line = msg(
        "As {name} went from {start} to {end}, the fitted risk went from {first:percent} to {last:percent} "
        "(logistic regression, p {p:p_is}).",
        name=column.title_with_unit,
        start=written(column, ends[0], "short"),
        end=written(column, ends[1], "short"),
        first=first,
        last=last,
        p=curves["logit"].figures()["p"],
    )
    return _within(relation, line)


def _proportions(column: Column, relations: list[Relation], count: int) -> ResultTable:
    rows = []
    for groups in (relation.quantiles(count) for relation in relations):
        cells = zip(groups.lowest, groups.highest, groups.n, groups.events, *groups.interval, strict=True)
        rows.append(
            [
                {
                    "values": msg(
                        "{low} to {high}", low=written(column, lowest, "short"), high=written(column, highest, "short")
                    )
                }
                | {"n": int(n), "events": int(events), "proportion": events / n, "low": low, "high": high}
                for lowest, highest, n, events, low, high in cells
            ]
        )
    return ResultTable(
        "proportions",
        msg("Events in each group of {name}", name=column.title),
        (
            Field("values", column.title_with_unit, "text"),
            N,
            Field("events", msg("Events"), "integer"),
            Field("proportion", msg("Proportion"), "percent"),
            interval("percent"),
        ),
        under_headings([relation.title for relation in relations], rows, "values"),
        msg("The groups are as equal in size as tied values allow. The intervals are Wilson’s."),
    )


def _checks(
    relation: Relation, curves: Curves, sample: Sample, options: RelationOptions, groups: int
) -> Iterator[Notice]:
    if any(getattr(options, kind) and kind not in curves for kind in FITS):
        why = msg(
            "There are too few patients, the outcome does not vary, or the measurement predicts it without error."
        )
        yield Notice("no_fit", _within(relation, msg("A fit does not exist.")), why)
    if "linear" in curves and (count := np.count_nonzero(np.abs(curves["linear"].at(relation.x) - 0.5) > 0.5)):
        finding = plural(
            "The straight line gives {n} patient a risk below 0 or above 1.",
            "The straight line gives {n} patients a risk below 0 or above 1.",
            int(count),
        )
        why = msg("No probability can be. A logistic curve always stays between 0 and 1.")
        yield Notice("impossible_risks", _within(relation, finding), why, "info")
    if "logit" in curves and (p := relation.curvature_p(curves["logit"])) < SIGNIFICANCE / groups:
        yield Notice(
            "curved",
            _within(relation, msg("The data suggest that the logit is curved (squared term, p {p:p_is}).", p=p)),
            msg("One odds ratio may not describe the whole range. Look at the plot, or try a spline."),
            actions=spline_actions(sample, _as_logistic(options), options.measurement, "logistic"),
        )


def _methods(column: Column, event: Text, options: RelationOptions) -> Iterator[Text]:
    yield msg("The risk of “{event}” was plotted against {name}.", event=event, name=column.title)
    if options.proportions:
        yield msg(
            "Proportions were computed in up to {n} quantile groups, with Wilson’s 95% intervals.", n=options.quantiles
        )
    if options.lowess:
        yield msg(
            "The relation was smoothed by lowess, with a bandwidth of {bandwidth:exact}.", bandwidth=options.bandwidth
        )


PROCEDURE = Procedure(
    RelationOptions, compute, "coronary", RelationOptions(outcome="chd", measurement="age", linear=True, probit=True)
)
