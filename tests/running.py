"""Running a procedure as the command line does, and reading its tables."""

import pandas as pd

from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from analysis.procedures.registry import load

LBW = read_table(EXAMPLES["lbw"].path)
BIRTHS = pd.read_csv(EXAMPLES["lbw"].path)


def run(key, table=LBW, **options):
    """`table` may be the key of an example."""
    procedure = load(key)
    return procedure.run(
        EXAMPLES[table].read() if isinstance(table, str) else table, from_json(procedure.options, options)
    )


def cells(row, *keys):
    return [row[key] for key in keys]


def column(table, key):
    return [row[key] for row in table.rows if key in row]


def row_named(table, start):
    """The first row whose first cell begins with these words."""
    return next(row for row in table.rows if render(row[table.fields[0].key]).startswith(start))


def layer_named(figure, name):
    return next(layer for layer in figure.layers if layer.name and render(layer.name) == name)


def notice(result, code):
    return next((each for each in result.notices if each.code == code), None)


def codes(result):
    return {each.code for each in result.notices}


def offered(result):
    """Every button of a result."""
    holders = (result, *result.notices, *result.blocks())
    return [action for holder in holders for action in getattr(holder, "actions", ())]
