"""The intraclass correlation of measurements, in the form that the design asks for."""

from dataclasses import replace

import numpy as np

from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.core.text import Message, Text, msg
from analysis.data.table import Column
from analysis.design.sample import Members
from analysis.estimators.agreement import Form, MeanSquares
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.procedures.describe.agreement.categories import raters_named
from analysis.procedures.describe.agreement.limits import bland_altman
from analysis.procedures.describe.agreement.options import AgreementOptions
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.figure import Axis, Figure, Line, Points, Rule
from analysis.results.result import Block, Result, Section, Sentences
from analysis.results.table import STRONG, ResultTable

MOST_COLOURS = 8
FORMS: dict[Form, Message] = {
    "agreement": msg("two-way, absolute agreement"),
    "consistency": msg("two-way, consistency"),
    "one_way": msg("one-way"),
}
UNITS = {False: msg("single reading"), True: msg("mean of the readings")}
HELP = msg(
    "The ICC is the share of the variance that lies between patients: it rises when patients differ more, so it holds "
    "for patients like these. Above 0.75 is often called good, and above 0.9 excellent; judge by the whole interval."
)


def icc_result(shown: Result, columns: list[Column], members: Members, options: AgreementOptions) -> Result:
    values = np.column_stack([column.numbers for column in columns])
    squares = MeanSquares.of(values)
    form: Form = "one_way" if not options.same_raters else "agreement" if options.absolute else "consistency"
    icc, said = squares.icc(form, options.averaged), {"form": FORMS[form], "unit": UNITS[options.averaged]}
    sentences: list[Text] = [
        msg("The intraclass correlation ({form}, {unit}) was {value}.", **said, value=with_interval(icc, ".3f"))
    ]
    rows = [measure_row(msg("ICC ({form}, {unit})", **said), icc, ".3f")]
    methods: list[Text] = [
        msg("Reliability was measured by the intraclass correlation ({form}, {unit}; McGraw and Wong).", **said)
    ]
    details: list[Block] = [_forms_table(squares, form, options.averaged)]
    within = np.sqrt(values.var(axis=1, ddof=1).mean())
    errors = [
        {"measure": msg("SD within a patient"), "estimate": within},
        {"measure": msg("Repeatability (2.77 × that SD)"), "estimate": Z95 * np.sqrt(2) * within},
    ]
    if len(columns) == 2:
        found = bland_altman(columns, members, options)
        sentences, rows, figure = [*sentences, *found.sentences], [*rows, *found.rows], found.figure
        details += [found.slope, _scatter(columns, members)]
        methods.append(found.method)
        shown = replace(shown, notices=(*shown.notices, *found.notices))
    else:
        rows, figure = [*rows, *errors], _deviations(columns, values, members)
    title = msg("Agreement between {names}", names=raters_named([column.title for column in columns]))
    table = ResultTable("agreement", title, MEASURE_FIELDS, rows, HELP)
    lead = Sentences("reading", tuple(sentences)), table, figure
    sections = Section(msg("Agreement"), lead), Section(msg("Other forms and checks"), tuple(details))
    return replace(shown, sections=sections, methods=(*shown.methods, *methods))


def _forms_table(squares: MeanSquares, chosen: Form, averaged: bool) -> ResultTable:
    rows = [
        measure_row(msg("ICC ({form}, {unit})", form=name, unit=unit), squares.icc(form, of_mean), ".3f")
        | {STRONG: (form, of_mean) == (chosen, averaged)}
        for of_mean, unit in UNITS.items()
        for form, name in FORMS.items()
    ]
    help = msg(
        "The form in bold follows your answers under “For measurements”. In Shrout and Fleiss’s notation, absolute "
        "agreement is ICC(2), consistency ICC(3) and one-way ICC(1)."
    )
    return ResultTable("icc", msg("The six forms of the ICC"), MEASURE_FIELDS, rows, help)


def _scatter(columns: list[Column], members: Members) -> Figure:
    x, y = (column.numbers for column in columns)
    ends = np.array([min(x.min(), y.min()), max(x.max(), y.max())])
    return Figure(
        "scatter",
        msg("{a} against {b}", a=columns[1].title, b=columns[0].title),
        Axis(columns[0].title_with_unit),
        Axis(columns[1].title_with_unit),
        (Line(ends, ends, "dashed", colour="muted"), Points(x, y, members=members)),
        msg("Readings that agree lie on the dashed line. A high correlation does not show that they do."),
        square=True,
    )


def _deviations(columns: list[Column], values: Floats, members: Members) -> Figure:
    centres = values.mean(axis=1)
    named = len(columns) <= MOST_COLOURS
    points = (
        Points(centres, own - centres, colour=at if named else 0, name=column.title if named else None, members=members)
        for at, (column, own) in enumerate(zip(columns, values.T, strict=True))
    )
    return Figure(
        "deviations",
        msg("Each reading against the patient’s mean"),
        Axis(msg("Mean of the readings")),
        Axis(msg("Reading minus that mean")),
        (Rule("y", 0, colour="muted"), *points),
        msg("A colour that stays above or below zero is a rater who reads higher or lower than the others."),
    )
