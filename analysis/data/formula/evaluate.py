"""A formula's value in each row of a table."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.cells import within_calendar
from analysis.data.formula.functions import BY_NAME
from analysis.data.formula.operands import apply_prefix, apply_sign, constant_text, number
from analysis.data.formula.syntax import Node, parse, written_name
from analysis.data.table import Column, Kind, Table


def evaluate(formula: str, table: Table) -> Column:
    """An unnamed column. A row is missing where the result depends on a missing value."""
    with np.errstate(all="ignore"):
        result = _value(parse(formula), table)
    values: np.ndarray
    if result.kind is Kind.CATEGORICAL:
        values = result.codes
    elif result.kind is Kind.TEXT:
        values = np.where(result.present, result.values, "")
    else:
        values = within_calendar(result.numbers) if result.kind is Kind.DATE else result.numbers
    if len(values) != len(table):
        values = values.repeat(len(table))
    return Column("", result.kind, values, result.levels, several=result.several)


def _value(node: Node, table: Table) -> Column:
    checkpoint()
    word = node.token.value
    match node.token.kind:
        case "number":
            return number(np.array([float(word)]))
        case "text":
            return constant_text(word)
        case "name":
            return _variable(word, table)
        case "sign":
            operands = [_value(argument, table) for argument in node.arguments]
            return apply_prefix(word, *operands) if len(operands) == 1 else apply_sign(word, *operands)
    if word not in BY_NAME:
        raise Refusal(msg("There is no function named “{name}”.", name=word))
    function = BY_NAME[word]
    if len(node.arguments) not in function.arity:
        raise Refusal(msg("“{name}” has too many or too few values. Write {usage}.", name=word, usage=function.usage))
    return function.compute(*(_value(argument, table) for argument in node.arguments))


def _variable(name: str, table: Table) -> Column:
    if name not in table:
        by_spelling = {known.casefold(): known for known in table.names}
        for close in get_close_matches(name.casefold(), by_spelling, n=1):
            suggestion = written_name(by_spelling[close])
            raise Refusal(msg("No variable is named “{name}”. Did you mean {other}?", name=name, other=suggestion))
    column = table[name]
    # Messages name the variable as the formula does.
    return replace(column, label="") if column.label else column
