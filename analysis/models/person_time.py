"""The time over which events were counted, where the data hold it only as dates."""

from collections.abc import Iterator

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Action, changed
from analysis.core.text import msg, render
from analysis.data.follow_up import guessed_rule
from analysis.data.names import free_name, is_named_like
from analysis.data.steps import Derive, FollowUp
from analysis.data.table import Column, Kind, Table
from analysis.models.spec import ModelSpec
from analysis.results.outputs import Prepare
from analysis.results.result import Notice

MOST_STARTS = 3
FOLLOWED = "follow followup futime suivi pyears"
# Follow-ups whose SD is a smaller share of their mean give the same ratios with or without a person-time.
UNEQUAL = 0.05
EVENTS = (
    "event events ae aes sae evenement evenements ei eig episodes infections admissions readmissions hospitalisations "
    "hospitalizations exacerbations relapses rechutes poussees seizures crises falls chutes"
)


def _counting(table: Table, options: ModelSpec, start: str, last: str) -> Action:
    def derive(language: str) -> Derive:
        name = free_name(render(msg("Follow-up"), language), table)
        return Derive(name=name, rule=FollowUp(start=start, last=last, unit="years", language=language))

    label = msg("Count the time from “{start}” to “{last}”", start=table[start].title, last=table[last].title)
    return Prepare(label, options, derive=derive, role="person_time")


def no_duration(dates: Column, replies: tuple[Action, ...] = ()) -> Refusal:
    """A date would be read as the days since 1970, which are much the same for everyone."""
    return Refusal(msg("“{name}” holds dates, and a person-time is a duration.", name=dates.title), replies=replies)


def require_duration(table: Table, options: ModelSpec) -> None:
    """With a button for each other date that could start or end the follow-up."""
    if not (options.uses("person_time") and options.person_time and table[options.person_time].kind is Kind.DATE):
        return
    given, dates = table[options.person_time], (each for each in table.columns if each.kind is Kind.DATE)
    spans = (
        (start.name, last.name)
        for other in dates
        for start, last in ((other, given), (given, other))
        if (last.numbers > start.numbers).sum() > len(table) / 2
    )
    replies = tuple(_counting(table, options, *span) for span in spans)[:MOST_STARTS]
    raise no_duration(given, replies)


def unused_time_notices(table: Table, options: ModelSpec) -> Iterator[Notice]:
    if options.person_time or not options.uses("person_time"):
        return
    rule = guessed_rule(table)
    timed = (each for each in table.columns if each.kind is Kind.CONTINUOUS and is_named_like(each, FOLLOWED))
    if own := next((each for each in timed if each.name not in options.model_variables()), None):
        times = own.numbers
        remedy = Action(msg("Use “{name}” as the person-time", name=own.title), changed(options, person_time=own.name))
    elif rule.start and rule.last:
        times = table[rule.last].numbers - table[rule.start].numbers
        remedy = _counting(table, options, rule.start, rule.last)
    else:
        return
    times = times[times > 0]
    if len(times) and np.std(times) > UNEQUAL * times.mean():
        finding = msg("Follow-up differs between patients, and this model does not allow for it.")
        why = msg("If the events were counted during follow-up, those followed for longer have more.")
        are_events = is_named_like(table[options.outcome], EVENTS)
        yield Notice("unused_time", finding, why, "warning" if are_events else "info", (remedy,))
