"""Variables computed from others, and computed again whenever those change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from msgspec import structs

from analysis.core.errors import Refusal, has_no_values, never_varies
from analysis.core.number_format import NO_BREAK, format_number
from analysis.core.quantiles import quantile_cuts
from analysis.core.text import Message, msg, render
from analysis.data.cells import empty_column
from analysis.data.describing import categories, described
from analysis.data.follow_up import follow_up_sources, followed, with_name_changed
from analysis.data.formula.evaluate import evaluate
from analysis.data.formula.operands import truth
from analysis.data.formula.syntax import names_in, renamed
from analysis.data.identifying import inherited
from analysis.data.questions import EVERY_SUSPECT, require_settled
from analysis.data.steps import Cut, Description, FollowUp, Formula, Recode, Rescale, Rule
from analysis.data.table import Column, Kind, Level, Table


@dataclass(frozen=True, eq=False)
class Derivation:
    rule: Rule
    # What the user has said of the variable, said again after each computation.
    descriptions: tuple[Description, ...] = ()
    # The very columns that it was last computed from.
    inputs: tuple[Column | None, ...] | None = None
    failure: Message | None = None


def sources(rule: Rule) -> list[str]:
    if isinstance(rule, Formula):
        return names_in(rule.text)
    if isinstance(rule, FollowUp):
        return follow_up_sources(rule)
    return [rule.source, *(names_in(rule.among) if isinstance(rule, Cut | Rescale) and rule.among else ())]


def with_source_renamed(rule: Rule, old: str, new: str) -> Rule:
    if isinstance(rule, Formula):
        return Formula(text=renamed(rule.text, old, new))
    if isinstance(rule, FollowUp):
        return with_name_changed(rule, old, new)
    if isinstance(rule, Cut | Rescale) and rule.among:
        rule = structs.replace(rule, among=renamed(rule.among, old, new))
    return structs.replace(rule, source=new) if rule.source == old else rule


def under_filters(rule: Rule, formulas: Iterable[str]) -> Rule:
    """Quantiles, means and SDs are those of the rows that these filters keep."""
    if isinstance(rule, Formula | Recode | FollowUp) or rule.among is not None:
        return rule
    reads_rows = not rule.thresholds if isinstance(rule, Cut) else isinstance(rule.center, str) or rule.per == "sd"
    return structs.replace(rule, among=" and ".join(f"({each})" for each in formulas)) if reads_rows else rule


def inputs_of(names: Iterable[str], table: Table) -> tuple[Column | None, ...]:
    return tuple(map(table.get, names))


def first_doubt(inputs: Iterable[Column | None]) -> Refusal | None:
    """The first open question among these columns. Whatever is computed from them inherits it."""
    try:
        for column in inputs:
            if column is not None:
                require_settled(column)
    except Refusal as refusal:
        return Refusal(refusal.message, question_on=refusal.question_on)
    return None


def derive(name: str, derivation: Derivation, table: Table) -> tuple[Column, Derivation]:
    """The variable's column. One that cannot be computed is empty, and stops the analyses that use it."""
    inputs = inputs_of(sources(derivation.rule), table)
    try:
        column = replace(_computed(derivation.rule, table), name=name, real=EVERY_SUSPECT, blocked=first_doubt(inputs))
        parents = (
            inputs
            if isinstance(derivation.rule, Formula)
            else ()
            if isinstance(derivation.rule, FollowUp)
            else inputs[:1]
        )
        column = replace(column, natural=any(source and source.natural for source in parents))
        column = replace(column, identifying=inherited(column, parents))
        for description in derivation.descriptions:
            column = described(column, description)
        failure = None
    except Refusal as refusal:
        failure = refusal.message
        blocked = Refusal(msg("“{name}” cannot be computed. {cause}", name=name, cause=failure))
        column = replace(empty_column(name, Kind.CONTINUOUS, len(table)), blocked=blocked)
    return column, replace(derivation, inputs=inputs, failure=failure)


def _computed(rule: Rule, table: Table) -> Column:
    match rule:
        case Formula():
            return replace(evaluate(rule.text, table), formula=rule.text)
        case FollowUp():
            return followed(rule, table)
        case Recode():
            return _recoded(categories(table[rule.source]), rule)
        case Cut():
            return _cut(table[rule.source], _measurements(table, rule), rule)
        case Rescale():
            return _rescaled(table[rule.source], _measurements(table, rule), rule)


def _recoded(source: Column, rule: Recode) -> Column:
    given = dict(rule.names)
    names = [given.get(level.value, render(level.title, "en")).strip() for level in source.levels]
    # "Severe" and "severe" are one level, as they are on import.
    merged: dict[str, tuple[int, str]] = {}
    codes = [
        merged.setdefault(name.casefold(), (len(merged), name))[0]
        if name and not any(map(level.is_named, source.missing))
        else -1
        for name, level in zip(names, source.levels, strict=True)
    ]
    levels = tuple(Level(name) for _, name in merged.values())
    column = Column("", Kind.CATEGORICAL, np.array([*codes, -1], np.int32)[source.values], levels)
    kept = [code for code in codes if code >= 0]
    column = replace(column, ordered=source.ordered and kept == sorted(kept))
    try:
        numbers = [float(str(level.value).replace(",", ".")) for level in levels]
    except ValueError:
        return column
    if len(set(numbers)) < len(numbers) or not np.isfinite(numbers).all():
        return column
    return described(
        replace(column, levels=tuple(map(Level, numbers)), ordered=False), Description(order=tuple(sorted(numbers)))
    )


def _measurements(table: Table, rule: Cut | Rescale) -> np.ndarray:
    """The values that set the quantiles, the centre or the scale."""
    source = table[rule.source]
    if source.kind is Kind.DATE:
        raise Refusal(msg("“{name}” holds dates. Compute a duration or a year from it first.", name=source.name))
    used = source.present & truth(evaluate(rule.among, table))[0] if rule.among else source.present
    if not used.any():
        raise has_no_values(source.name)
    return source.numbers[used]


def _cut(source: Column, values: np.ndarray, rule: Cut) -> Column:
    cuts = np.unique(rule.thresholds) if rule.thresholds else quantile_cuts(values, rule.groups)
    if not len(cuts):
        raise Refusal(msg("“{name}” has too few different values for these groups.", name=source.name))
    ties_below = rule.ties_below or not rule.thresholds
    codes = np.full(len(source), -1, np.int32)
    codes[source.present] = np.searchsorted(
        cuts, source.numbers[source.present], side="left" if ties_below else "right"
    )
    bounds = _bounds(cuts, rule)
    below, above = ("≤", ">") if ties_below else ("<", "≥")
    middle = (_between(start, end, ties_below, rule) for start, end in pairwise(bounds))
    labels = [f"{below} {bounds[0]}", *middle, f"{above} {bounds[-1]}"]
    levels = tuple(Level(float(rank), label) for rank, label in enumerate(labels, 1))
    return Column("", Kind.CATEGORICAL, codes, levels, unit=source.unit, ordered=source.natural)


def _between(start: str, end: str, ties_below: bool, rule: Cut) -> str:
    if not rule.worded:
        return f"> {start} – {end}" if ties_below else f"{start} – < {end}"
    title = msg(">{a} to {b}", a=start, b=end) if ties_below else msg("{a} to <{b}", a=start, b=end)
    # With plain spaces, as it would be typed in a formula.
    return render(title, rule.language).replace(NO_BREAK, " ")


def _bounds(cuts: np.ndarray, rule: Cut) -> list[str]:
    """The user's thresholds in full; quantiles rounded, unless two would then read alike."""
    short = [format_number(cut, "exact", rule.language) for cut in (float(f"{cut:.5g}") for cut in cuts)]
    if not rule.thresholds and len(set(short)) == len(short):
        return short
    return [format_number(cut, "exact", rule.language) for cut in cuts]


def _rescaled(source: Column, values: np.ndarray, rule: Rescale) -> Column:
    center = rule.center
    if isinstance(center, str):
        center = float(values.mean() if center == "mean" else np.median(values))
    if rule.per == "sd" and values.min() == values.max():
        raise never_varies(source.name)
    per = float(values.std(ddof=1)) if isinstance(rule.per, str) else rule.per
    return Column("", Kind.CONTINUOUS, (source.numbers - center) / per, unit=source.unit if rule.per == 1 else "")
