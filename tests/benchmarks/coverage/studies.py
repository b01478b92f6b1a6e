"""What the simulated studies share."""

import numpy as np

from analysis.core.options import from_json
from analysis.data.table import make_table
from analysis.procedures.registry import load
from analysis.results.json_output import result_json

NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(61)


def normal_mean(values):
    """The mean of a function of a standard normal variable, given its values at NODES."""
    return values @ NODE_WEIGHTS / NODE_WEIGHTS.sum()


def describe(key, options, **columns):
    procedure = load(key)
    return result_json(procedure.run(make_table(**columns), from_json(procedure.options, options)), "en")["tables"]


def analyse(key, options, **columns):
    return describe(key, {"outcome": "y", "terms": ["x", "treated"], **options}, **columns)


def named(rows, start):
    return next(row for row in rows if str(row.get("term", row.get("measure"))).startswith(start))


def treatment(tables):
    return named(tables["coefficients"], "treated")


def patients(random, count):
    return {"x": random.normal(size=count), "treated": random.integers(0, 2, count)}


def events(random, risks):
    return random.random(len(risks)) < risks
