"""What the Methods say of the steps that changed the variables analysed. No sentence quotes a patient's value."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from analysis.core.text import Text, compose, first_few, msg, plural
from analysis.data import steps
from analysis.data.conditions import clauses_of, in_words, labelled
from analysis.data.corrections import Taken
from analysis.data.derived import sources
from analysis.data.follow_up import follow_up_method
from analysis.data.formula.syntax import names_in
from analysis.data.header_units import with_header_unit
from analysis.data.identifying import identifies
from analysis.data.intervals import Interval
from analysis.data.log import summary_text
from analysis.data.reasons import SPELLING
from analysis.data.sheet import Sheet
from analysis.data.table import Kind, Level

MOST_LISTED = 8
# Any other text in a cell could name a patient, so it is never quoted.
_BEYOND_A_LIMIT = re.compile(r"[<>≤≥]=?\s*[-−]?[\d.,\s]+[\w%µ/]{0,8}")
_SINGLES_OUT = re.compile(r"[\"'“«=<>≠≤≥]|\bin\b")


def preparation_methods(sheet: Sheet, used: Iterable[str]) -> list[Text]:
    filtered = (name for each in sheet.filters if each.on for name in names_in(each.formula))
    names = _with_sources([*used, *filtered], sheet)
    definitions = dict.fromkeys(_definition(name, sheet) for name in names if name in sheet.derived)
    return [*_reshapes(sheet, names), *_corrections(sheet, names), *_missing_codes(sheet, names), *definitions]


def _with_sources(names: Iterable[str], sheet: Sheet) -> list[str]:
    """In the order of the data."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += sources(sheet.derived[name].rule) if name in sheet.derived else []
    return [name for name in sheet.table.names if name in found]


def _reshapes(sheet: Sheet, names: list[str]) -> Iterator[Text]:
    for step in (taken.step for taken in sheet.history):
        match step:
            case steps.Reshape():
                yield msg("The data were rearranged to one row for each visit.")
            case steps.Collapse():
                yield msg("The data were reduced to one row for each patient.")
                if summaries := [summary_text(each) for each in step.summaries if each.name in names]:
                    yield msg("Each patient’s rows were summarised by {summaries}.", summaries=summaries)
            case steps.Join():
                yield msg("A second table was linked to the data by “{name}”.", name=step.key)
            case steps.Append():
                yield msg("The rows of a second file were added to the data.")
            case steps.SaveColumn() if saved := [each.title for each in step.saved.table.columns if each.name in names]:
                yield msg("Values estimated by a model were used as data: {names}.", names=saved)


def _changes_by_variable(sheet: Sheet) -> dict[str, list[Taken]]:
    """Under today's names. What was typed into a new column is data entry, and corrects nothing."""
    changes: dict[str, list[Taken]] = {}
    typed_in = set()
    for taken in sheet.history:
        match step := taken.step:
            case steps.EditCells() | steps.ReplaceValues() | steps.RecodeInPlace() if taken.count:
                changes.setdefault(step.name, []).append(taken)
            case steps.AddColumn():
                typed_in.add(step.name)
            case steps.Rename():
                changes[step.to] = changes.pop(step.name, [])
                typed_in = {step.to if name == step.name else name for name in typed_in}
            case steps.DeleteColumns():
                changes = {name: each for name, each in changes.items() if name not in step.names}
                typed_in -= set(step.names)
    return {name: each for name, each in changes.items() if name not in typed_in}


def _corrections(sheet: Sheet, names: list[str]) -> Iterator[Text]:
    changes, edited, recoded = _changes_by_variable(sheet), Counter[str](), list[Text]()
    for name in (name for name in names if name in changes):
        title, limits = with_header_unit(sheet.table[name], sheet.table).title, list[Text]()
        for taken in changes[name]:
            pairs = getattr(taken.step, "pairs", ())
            beyond = [_change(str(old), new) for old, new in pairs if _BEYOND_A_LIMIT.fullmatch(str(old))]
            limits += beyond
            if isinstance(taken.step, steps.RecodeInPlace):
                # Making one word of its spellings is no method.
                recoded += [title] * (taken.step.reason != SPELLING.template)
            elif not pairs or len(beyond) < len(pairs):
                edited[title] += taken.count
        if limits:
            yield msg(
                "In {name}, results beyond the limits of measurement were replaced: {changes}.",
                name=title,
                changes=limits,
            )
    if edited:
        yield plural(
            "During cleaning, {n} value was corrected or set to missing ({counts}).",
            "During cleaning, {n} values were corrected or set to missing ({counts}).",
            edited.total(),
            counts=first_few((msg("{name}: {n}", name=title, n=n) for title, n in edited.most_common()), MOST_LISTED),
        )
    if recoded:
        yield msg("The categories of {names} were recoded.", names=first_few(dict.fromkeys(recoded), MOST_LISTED))


def _change(limit: str, value: float | str | None) -> Text:
    if value is None:
        return msg("“{limit}” by a missing value", limit=limit)
    return msg("“{limit}” by {value:exact}", limit=limit, value=value)


def _missing_codes(sheet: Sheet, names: list[str]) -> Iterator[Text]:
    by_codes: dict[tuple[str | float, ...], list[Text]] = {}
    for column in (sheet.table[name] for name in names if not _singles_out(name, sheet)):
        if codes := tuple(code for code in column.missing if not isinstance(code, str) or _BEYOND_A_LIMIT.match(code)):
            by_codes.setdefault(codes, []).append(with_header_unit(column, sheet.table).title)
    if by_codes:
        parts = [
            compose(
                "{codes} ({names})", codes=[Level(code).title for code in codes], names=first_few(titles, MOST_LISTED)
            )
            for codes, titles in by_codes.items()
        ]
        yield msg("These values were taken as missing: {codes}.", codes=parts)


def _singles_out(name: str, sheet: Sheet) -> bool:
    column = sheet.table.get(name)
    return column is None or name == sheet.table.id or column.kind in (Kind.TEXT, Kind.DATE) or identifies(column)


def _definition(name: str, sheet: Sheet) -> Text:
    rule, table = sheet.derived[name].rule, sheet.table
    title, inputs = table[name].title, [table[each].title if each in table else each for each in sources(rule)]
    inputs = inputs if isinstance(rule, steps.Formula) else inputs[:1]
    guarded = any(_singles_out(each, sheet) for each in sources(rule))
    match rule:
        case steps.Formula() if interval := Interval.of(rule.text):
            start, end = (table[each].title if each in table else each for each in (interval.start, interval.end))
            unit = {"age": msg("completed years"), "years": msg("years of 365.25 days")}.get(
                interval.measure, interval.unit
            )
            return msg(
                "{name} was counted in {unit}, from “{start}” to “{end}”.", name=title, unit=unit, start=start, end=end
            )
        case steps.Formula() if not guarded and clauses_of(rule.text, table):
            return msg("{name} was defined as {condition}.", name=title, condition=in_words(rule.text, table))
        case steps.Formula() if not (guarded and _SINGLES_OUT.search(rule.text)):
            computed = labelled(rule.text, table)
            return msg("{name} was computed as “{formula}”.", name=table[name].title_with_unit, formula=computed)
        case steps.Cut() if rule.thresholds and not guarded:
            return msg(
                "{name} was obtained by cutting {source} at {cuts}.",
                name=title,
                source=inputs,
                cuts=[Level(cut).title for cut in sorted(set(rule.thresholds))],
            )
        case steps.Cut() if not guarded:
            return msg(
                "{name} was obtained by cutting {source} at its quantiles, into {n} groups.",
                name=title,
                source=inputs,
                n=len(table[name].levels),
            )
        case steps.Recode() if not guarded and (groups := _merged(rule, sheet)):
            return msg("{name} was obtained by recoding {source}: {groups}.", name=title, source=inputs, groups=groups)
        case steps.FollowUp():
            return follow_up_method(rule, table)
        case steps.Rescale():
            words = {"mean": msg("mean"), "median": msg("median"), "sd": msg("SD")}
            center, per = (words.get(str(each)) or Level(each).title for each in (rule.center, rule.per))
            formula = compose("({x} − {center}) / {per}", x=inputs, center=center, per=per)
            return msg("{name} was computed as “{formula}”.", name=title, formula=formula)
    return msg("{name} was derived from {sources}.", name=title, sources=inputs)


def _merged(rule: steps.Recode, sheet: Sheet) -> list[Text]:
    if len(rule.names) > 2 * MOST_LISTED:
        return []
    titles = {level.value: level.title for level in sheet.table[rule.source].levels}
    groups: dict[str, list[Text]] = {}
    for value, new in rule.names:
        groups.setdefault(new, []).append(titles.get(value) or Level(value).title)
    return [
        msg("“{level}” ({names})", level=new, names=old) if new else msg("missing ({names})", names=old)
        for new, old in groups.items()
    ]
