"""Models of grouped or repeated data."""

import numpy as np
from scipy.special import expit, ndtr

from tests.benchmarks.coverage.studies import NODES, analyse, events, named, normal_mean, patients, treatment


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


def sloping_logistic(random):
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


def unequal(random, groups, exposed, size):
    """Groups of a fifth to nearly twice this size."""
    group = np.repeat(np.arange(groups), random.integers(max(2, size // 5), 9 * size // 5 + 1, groups))
    return {"group": group, "x": random.normal(size=len(group)), "treated": 1 * (group < exposed)}


def few_clusters(random):
    for name, model, groups, exposed, base in (
        ("8 unequal clusters", "linear", 8, 4, 0),
        ("3 exposed clusters of 40", "linear", 40, 3, 0),
        ("12 unequal clusters", "logistic", 12, 6, -0.5),
        ("20 clusters, 7% of events", "logistic", 20, 10, -3.1),
    ):
        rows = unequal(random, groups, exposed, 25)
        noise = 0.4 * random.normal(size=groups)[rows["group"]] + 0.84**0.5 * random.normal(size=len(rows["x"]))
        predictor = base + 0.5 * rows["x"] + 0.7 * rows["treated"]
        y = predictor + noise if model == "linear" else ndtr(noise) < expit(predictor)
        yield f"GEE, {model}, {name}", treatment(analyse("gee", {"model": model, "cluster": "group"}, y=y, **rows)), 0.7


def few_groups(random):
    for sd in (1, 0.25):
        rows = unequal(random, 8, 4, 8)
        y = sd * random.normal(size=8)[rows["group"]] + rows["x"] + random.normal(size=len(rows["x"]))
        tables = analyse("mixed", {"random": [{"group": "group"}]}, y=y, **rows)
        yield f"Mixed, 8 unequal groups: SD of {sd}", named(tables["random_effects"], "SD of the level"), sd
        yield f"Mixed, 8 unequal groups: ICC, with an SD of {sd}", named(tables["shares"], "ICC"), sd**2 / (1 + sd**2)


def few_logistic_groups(random):
    for name, groups, base in (("8 unequal groups", 8, -0.5), ("25 groups, 7% of events", 25, -3.4)):
        rows = unequal(random, groups, groups // 2, 25)
        level = 0.8 * random.normal(size=groups)[rows["group"]]
        y = events(random, expit(base + level + 0.5 * rows["x"] + 0.7 * rows["treated"]))
        options = {"random": [{"group": "group"}], "against": "treated", "variables": {"treated": {"reference": 0}}}
        tables = analyse("mixed_logistic", options, y=y, **rows)
        risk = normal_mean(expit(base + 0.5 * rows["x"][:, None] + 0.8 * NODES)).mean()
        yield f"Mixed logistic, {name}: coefficient", treatment(tables), 0.7
        yield f"Mixed logistic, {name}: SD", named(tables["random_effects"], "SD of the level"), 0.8
        yield f"Mixed logistic, {name}: adjusted risk", tables["adjusted"][0], risk


def short_series(random):
    """Where Laplace's approximation fails."""
    rows = visits(random, 100, 4) | {"x": np.arange(400) % 4 - 1.5}
    level, slope = (random.normal(size=(100, 2)) * [2, 1])[rows["group"]].T
    y = events(random, expit(level - 1 + (slope - 0.8) * rows["x"] + 0.7 * rows["treated"]))
    tables = analyse("mixed_logistic", {"random": [{"group": "group", "slopes": ["x"]}]}, y=y, **rows)
    yield "Mixed logistic, 4 visits: mean slope", named(tables["coefficients"], "x"), -0.8
    yield "Mixed logistic, 4 visits: SD of the slope", named(tables["random_effects"], "SD of the slope"), 1


SCENARIOS = (
    mixed,
    mixed_logistic,
    sloping_logistic,
    gee,
    conditional,
    few_clusters,
    few_groups,
    few_logistic_groups,
    short_series,
)
