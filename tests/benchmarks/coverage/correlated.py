"""Models of grouped or repeated data."""

import numpy as np
from scipy.special import expit, ndtr

from tests.benchmarks.coverage.studies import analyse, events, named, patients, treatment


def visits(random, groups, size):
    """The treatment is the same throughout a group."""
    group = np.repeat(np.arange(groups), size)
    return {"group": group, "x": random.normal(size=len(group)), "treated": group % 2}


def mixed(random):
    rows = visits(random, 40, 8)
    level, slope = random.multivariate_normal([0, 0], [[1, 0.18], [0.18, 0.36]], 40)[rows["group"]].T
    y = level + (1 + slope) * rows["x"] + 0.5 * rows["treated"] + random.normal(size=len(level))
    tables = analyse("mixed", {"random": [{"group": "group", "slopes": ["x"]}]}, y=y, **rows)
    yield "Mixed: coefficient between groups", treatment(tables), 0.5
    yield "Mixed: mean slope", named(tables["coefficients"], "x"), 1
    for name, truth in (("SD of the level", 1), ("SD of the slope", 0.6), ("Correlation", 0.3), ("Residual SD", 1)):
        yield f"Mixed: {name}", named(tables["random_effects"], name), truth


def mixed_logistic(random):
    rows = visits(random, 100, 6)
    level = 1.2 * random.normal(size=100)[rows["group"]]
    y = events(random, expit(level - 0.5 + 0.5 * rows["x"] + 0.7 * rows["treated"]))
    tables = analyse("mixed_logistic", {"random": [{"group": "group"}]}, y=y, **rows)
    yield "Mixed logistic: coefficient", treatment(tables), 0.7
    yield "Mixed logistic: SD of the level", named(tables["random_effects"], "SD of the level"), 1.2


def laplace(random):
    rows = visits(random, 60, 20)
    level, slope = (random.normal(size=(60, 2)) * [1, 0.7])[rows["group"]].T
    y = events(random, expit(level - 0.5 + (0.5 + slope) * rows["x"] + 0.7 * rows["treated"]))
    tables = analyse("mixed_logistic", {"random": [{"group": "group", "slopes": ["x"]}]}, y=y, **rows)
    yield "Mixed logistic with a slope: coefficient", treatment(tables), 0.7
    yield "Mixed logistic with a slope: mean slope", named(tables["coefficients"], "x"), 0.5
    yield "Mixed logistic with a slope: SD of the slope", named(tables["random_effects"], "SD of the slope"), 0.7


def gee(random):
    rows = visits(random, 100, 5)
    noise = (random.normal(size=100)[rows["group"]] + random.normal(size=500)) / np.sqrt(2)
    predictor = -0.5 + 0.5 * rows["x"] + 0.7 * rows["treated"]
    for model, y in (("linear", predictor + noise), ("logistic", ndtr(noise) < expit(predictor))):
        options = {"model": model, "cluster": "group", "correlation": "exchangeable"}
        yield f"GEE, {model}: coefficient", treatment(analyse("gee", options, y=y, **rows)), 0.7


def conditional(random):
    rows, group = patients(random, 400), np.repeat(np.arange(100), 4)
    # The row with the highest Gumbel score is drawn with the conditional likelihood's probabilities.
    scores = (0.5 * rows["x"] + 0.7 * rows["treated"] + random.gumbel(size=400)).reshape(100, 4)
    y = (scores == scores.max(axis=1, keepdims=True)).ravel()
    tables = analyse("conditional_logistic", {"strata": "group"}, y=y, group=group, **rows)
    yield "Conditional logistic: coefficient", treatment(tables), 0.7


SCENARIOS = mixed, mixed_logistic, laplace, gee, conditional
