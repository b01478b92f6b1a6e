"""Captions that say what, in whom and how many."""

from dataclasses import replace

from analysis.core.text import Message, Text, compose, joined, msg, plural
from analysis.data.table import FilterCount
from analysis.design.sample import NO_DATA, Flow
from analysis.reports.figure_edits import Drawing, figures_of
from analysis.results.figure import Points
from analysis.results.result import Result
from analysis.results.table import ResultTable


def counted(count: int, in_patients: bool) -> Message:
    if in_patients:
        return plural("{n} patient", "{n} patients", count)
    return plural("{n} observation", "{n} observations", count)


def how_many(flow: Flow) -> Text:
    if flow.units:
        return joined(", ", (counted(flow.patients.used, True), flow.units)) if flow.patients else flow.units
    if flow.patients and flow.repeats_patients:
        return joined(", ", (counted(flow.patients.used, True), counted(flow.used, False)))
    return counted(flow.used if flow.total is None else flow.total, flow.patients is not None)


def kept_by(step: FilterCount) -> Text:
    """Who an analysis's own filter keeps, as in “Sex = f”."""
    return step.name.arguments.get("condition", "") if isinstance(step.name, Message) else step.name


def caption(title: Text, flow: Flow, subject: Text = "", whom: tuple[Text, ...] = ()) -> Text:
    """`subject` is the analysis's title, for a block whose own names no variable, such as “Odds ratios”.

    A title with the argument `tested` is about other patients than the analysis's, and counts them itself.
    One with `at_first` is also about that many, before some were left out.
    """
    if isinstance(title, Message) and "tested" in title.arguments:
        return title
    count = how_many(flow)
    if isinstance(title, Message) and "at_first" in title.arguments:
        before = counted(title.arguments["at_first"], flow.patients is not None)
        count = msg("{before} before, {kept} after", before=before, kept=flow.used)
    if subject and flow != NO_DATA and isinstance(title, Message) and not title.arguments:
        title = compose("{subject}. {title}", subject=subject, title=title)
    elif isinstance(title, str):
        title = title.removesuffix(".")
    if flow == NO_DATA:
        return title
    return compose("{title} ({who})", title=title, who=[*filter(None, whom), count])


def captioned(table: ResultTable, result: Result, population: str) -> ResultTable:
    """For a table that leaves the window by itself."""
    subgroups = (kept_by(step) for step in result.flow.filters if isinstance(step.name, Message))
    return replace(table, title=caption(table.title, result.flow, result.title, (population, *subgroups)))


def with_highlights(title: Text, drawing: Drawing) -> Text:
    points = (layer for figure in figures_of(drawing) for layer in figure.layers if isinstance(layer, Points))
    reasons = [each.flagged_for for each in points if each.flagged is not None and len(each.flagged)]
    if distinct := list(dict.fromkeys(filter(None, reasons))):
        return msg("{title}. Highlighted: {points}", title=title, points=distinct)
    return title
