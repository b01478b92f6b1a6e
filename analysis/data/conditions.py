"""Simple conditions, as the filter dialog builds them, to and from a formula."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from analysis.core.errors import Refusal
from analysis.core.text import Text, compose, current_language, joined, msg
from analysis.data.cells import read_as, read_iso_date, read_number
from analysis.data.follow_up import UNITS
from analysis.data.formula.syntax import COMPARISONS, Node, Token, parse, tokens, written_name, written_text
from analysis.data.header_units import with_header_unit
from analysis.data.intervals import Interval
from analysis.data.table import Column, Kind, Level, Table, date_text, shown_date

VALUELESS = ("missing", "present")
_OPPOSITES = (("=", "≠"), ("<", "≥"), (">", "≤"), VALUELESS)
_OPPOSITE = {test: other for pair in _OPPOSITES for test, other in (pair, pair[::-1])}
_LINKS = {"&": msg("and"), "|": msg("or"), "!": msg("not")}
_HAS_SIGN = re.compile(r"[+*/^×÷−=<>≤≥]|\s-")
_DATED = {
    "<": msg("{name} before {date}"),
    "≤": msg("{name} on or before {date}"),
    ">": msg("{name} after {date}"),
    "≥": msg("{name} on or after {date}"),
}
_AGAINST_A_DATE = {
    "<": msg("{name} before {other}"),
    "≤": msg("{name} on or before {other}"),
    ">": msg("{name} after {other}"),
    "≥": msg("{name} on or after {other}"),
}


@dataclass(frozen=True)
class Condition:
    name: str
    # One of COMPARISONS or of VALUELESS.
    test: str
    value: float | str = ""
    # Only a formula has these: a variable in place of the value, or the time from `name` to another date.
    other: str = ""
    interval: Interval | None = None

    @property
    def names(self) -> list[str]:
        return list(filter(None, (self.name, self.interval.end if self.interval else self.other)))

    @property
    def opposite(self) -> "Condition":
        return replace(self, test=_OPPOSITE[self.test])


def compared_value(column: Column, typed: str) -> float | str:
    """What the user typed, as a condition on this column holds it."""
    if not typed.strip():
        raise Refusal(msg("Give a value to compare “{name}” with.", name=column.name))
    if column.kind is Kind.TEXT:
        return typed.strip()
    if column.kind is Kind.DATE:
        date = read_as(Kind.DATE, [typed], current_language())
        # The formula explains how to write one that could not be read.
        return date_text(date.values[0]) if date.present[0] else typed
    number = read_number(typed)
    if number is None:
        raise Refusal(msg("“{text}” is not a number.", text=typed))
    return number


def formula_of(conditions: list[Condition], every: bool) -> str:
    french = current_language() == "fr"
    link = (" et " if french else " and ") if every else (" ou " if french else " or ")
    return link.join(map(_written, conditions))


def _written(condition: Condition) -> str:
    name, value = written_name(condition.name), condition.value
    if condition.test in VALUELESS:
        return f"{condition.test}({name})"
    return f"{name} {condition.test} {written_text(value) if isinstance(value, str) else f'{value:.15g}'}"


def conditions_of(formula: str, table: Table) -> tuple[list[Condition], bool] | None:
    """The conditions, and whether every one must hold; None where the dialog could not build the formula."""
    found = clauses_of(formula, table)
    return None if found is None or any(len(each.names) > 1 for each in found[0]) else found


def clauses_of(formula: str, table: Table) -> tuple[list[Condition], bool] | None:
    """The same, with conditions on two variables."""
    try:
        tree = parse(formula)
    except Refusal:
        return None
    link = "|" if (tree.token.kind, tree.token.value) == ("sign", "|") else "&"
    found = [_condition(part, table) for part in _parts(tree, link)]
    known = [condition for condition in found if condition and all(name in table for name in condition.names)]
    return (known, link == "&") if len(known) == len(found) else None


def _parts(node: Node, link: str) -> list[Node]:
    if (node.token.kind, node.token.value) != ("sign", link):
        return [node]
    return [part for argument in node.arguments for part in _parts(argument, link)]


def _condition(node: Node, table: Table) -> Condition | None:
    test, leaves = node.token.value, [argument.token for argument in node.arguments]
    match [leaf.kind for leaf in leaves]:
        case [_] if test == "!":
            inner = _condition(node.arguments[0], table)
            return inner and inner.opposite
        case ["name", "name"] if test in COMPARISONS:
            return Condition(leaves[0].value, test, other=leaves[1].value)
        case ["function" | "sign", "number"] if test in COMPARISONS and (time := _interval(node.arguments[0], table)):
            return Condition(time.start, test, float(leaves[1].value), interval=time)
        case ["name"] if test in VALUELESS:
            return Condition(leaves[0].value, test)
        case ["name", "number"] if test in COMPARISONS:
            return Condition(leaves[0].value, test, float(leaves[1].value))
        case ["name", "sign"] if test in COMPARISONS and leaves[1].value == "-":
            negated = [argument.token for argument in node.arguments[1].arguments]
            if [token.kind for token in negated] == ["number"]:
                return Condition(leaves[0].value, test, -float(negated[0].value))
        case ["name", "text"] if test in COMPARISONS:
            return Condition(leaves[0].value, test, leaves[1].value)
    return None


def _interval(node: Node, table: Table) -> Interval | None:
    dates = [table.get(each.token.value) if each.token.kind == "name" else None for each in node.arguments]
    if node.token.value == "-" and [each and each.kind for each in dates] == [Kind.DATE] * 2:
        end, start = (each.token.value for each in node.arguments)
        return Interval(start, end, "days")
    return Interval.at(node)


def in_words(formula: str, table: Table) -> Text:
    """With the labels of variables and categories."""
    simple = clauses_of(formula, table)
    return labelled(formula, table) if simple is None else _all_in_words(*simple, table)


def labelled(formula: str, table: Table, reversing: Token | None = None) -> Text:
    """Any formula, sign for sign, as a reader would have it. The comparison `reversing` becomes its opposite."""
    try:
        found = tokens(formula)[:-1]
    except Refusal:
        return formula
    parts: list[Text] = []
    for index, token in enumerate(found):
        before = found[max(index - 2, 0) : index]
        if before and (token.start > before[-1].end or _is_link(token) or _is_link(before[-1])):
            parts.append(" ")
        typed = formula[token.start : token.end]
        parts.append(_OPPOSITE[token.value] if token == reversing else _token_in_words(token, before, typed, table))
    return joined("", parts)


def _is_link(token: Token) -> bool:
    return token.kind == "sign" and token.value in _LINKS


def _token_in_words(token: Token, before: tuple[Token, ...], typed: str, table: Table) -> Text:
    if token.kind == "name" and token.value in table:
        column = with_header_unit(table[token.value], table)
        # “Albumin/creatinine” is one variable.
        return f"[{column.title_with_unit}]" if _HAS_SIGN.search(column.title) else column.title_with_unit
    if token.kind == "sign":
        # A comma between values would be taken for a decimal one in French.
        return _LINKS.get(token.value) or {"*": "×", "-": "−", ",": ";"}.get(token.value, token.value)
    if token.kind not in ("number", "text"):
        return typed
    value = float(token.value) if token.kind == "number" else token.value
    match [(each.kind, each.value) for each in before]:
        case [("name", name), ("sign", "=" | "≠")] if name in table:
            if level := next((each for each in table[name].levels if each.is_named(value) and each.label), None):
                return level.title
    return typed if token.kind == "text" else Level(value).title


def failing_formula(formula: str, table: Table, *, undecided: bool) -> Text:
    """As `failing`, for a formula that is no plain list of conditions."""
    last = parse(formula).token
    if last.kind != "sign" or last.value not in COMPARISONS:
        return msg("criterion “{name}” not met", name=labelled(formula, table))
    words = labelled(formula, table, reversing=last)
    return msg("{condition}, or a missing value", condition=words) if undecided else words


def failing(conditions: list[Condition], every: bool, table: Table, *, undecided: bool) -> Text:
    """Who the conditions leave out, as in “Age < 18”. `undecided` says that a missing value left some out."""
    compared = [name for each in conditions if each.test not in VALUELESS for name in each.names]
    opposed = [each.opposite for each in conditions]
    # A value that fails a comparison is known.
    opposed = [each for each in opposed if every or each.test != "present" or each.name not in compared]
    words = _all_in_words(opposed, not every, table)
    return msg("{condition}, or a missing value", condition=words) if undecided else words


def _all_in_words(conditions: list[Condition], every: bool, table: Table) -> Text:
    link = msg("and") if every else msg("or")
    return joined(" ", [word for each in conditions for word in (link, _condition_in_words(each, table))][1:])


def _condition_in_words(condition: Condition, table: Table) -> Text:
    column = with_header_unit(table[condition.name], table)
    if condition.test == "missing":
        return msg("{name} is missing", name=column.title)
    if condition.test == "present":
        return msg("{name} is known", name=column.title)
    if len(condition.names) > 1:
        return _pair_in_words(condition, column, with_header_unit(table[condition.names[1]], table))
    if column.kind is Kind.DATE and condition.test in _DATED:
        # The formula itself reports a date that cannot be read.
        with suppress(Refusal):
            date = shown_date(read_iso_date(str(condition.value)))
            return _DATED[condition.test].given(name=column.title, date=date)
    level = next((each for each in column.levels if each.is_named(condition.value)), Level(condition.value))
    value = (
        compose("{x}\u00a0{unit}", x=level.title, unit=column.unit)
        if column.unit and not column.levels
        else level.title
    )
    return compose("{name} {test} {value}", name=column.title, test=condition.test, value=value)


def _pair_in_words(condition: Condition, first: Column, second: Column) -> Text:
    if time := condition.interval:
        name = msg("time from {start} to {end}", start=first.title, end=second.title)
        unit = UNITS["years"] if time.measure == "age" else time.unit
        value = Level(condition.value).title
        return compose("{name} ({unit}) {test} {value}", name=name, unit=unit, test=condition.test, value=value)
    if first.kind is second.kind is Kind.DATE and condition.test in _AGAINST_A_DATE:
        return _AGAINST_A_DATE[condition.test].given(name=first.title, other=second.title)
    return compose("{name} {test} {value}", name=first.title, test=condition.test, value=second.title)
