"""How often each model's 95% interval holds the true value, over simulated studies.

usage: python -m tests.benchmarks.coverage [STUDIES [SCENARIO...]]
"""

import sys

import numpy as np
from scipy.special import expit, ndtr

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


def linear(random):
    rows = patients(random, 30)
    y = rows["x"] + 0.5 * rows["treated"] + random.normal(size=30)
    yield "Linear: coefficient", treatment(analyse("linear", {}, y=y, **rows)), 0.5


def unequal_variances(random):
    rows = patients(random, 100)
    y = rows["x"] + random.normal(size=100) * (0.5 + abs(rows["x"]))
    for name, robust in (("HC3", True), ("ordinary errors, as a control", False)):
        tables = analyse("linear", {"robust": robust}, y=y, **rows)
        yield f"Linear, unequal variances: {name}", named(tables["coefficients"], "x"), 1


def logistic(random):
    rows = patients(random, 300)
    y = events(random, expit(-1 + 0.8 * rows["x"] + 0.7 * rows["treated"]))
    tables = analyse("logistic", {"contrasts": [{"compare": {"treated": 1}, "with": {"treated": 0}}]}, y=y, **rows)
    treated, untreated = (normal_mean(expit(level + 0.8 * NODES)) for level in (-0.3, -1))
    yield "Logistic: coefficient", treatment(tables), 0.7
    yield "Logistic: standardised risk ratio", named(tables["contrast_1"], "Risk ratio"), treated / untreated
    yield "Logistic: standardised risk difference", named(tables["contrast_1"], "Risk diff"), treated - untreated


def auc(random):
    y = np.arange(200) < 60
    tables = analyse("logistic", {"terms": ["x"]}, y=y, x=y + random.normal(size=200))
    yield "AUC", tables["auc"][0], ndtr(1 / np.sqrt(2))


def probit(random):
    rows = patients(random, 300)
    y = events(random, ndtr(-0.5 + 0.5 * rows["x"] + 0.4 * rows["treated"]))
    yield "Probit: coefficient", treatment(analyse("logistic", {"link": "probit"}, y=y, **rows)), 0.4


def firth(random):
    rows = patients(random, 50)
    y = events(random, expit(-2.5 + 0.8 * rows["x"] + 2 * rows["treated"]))
    yield "Firth: coefficient", treatment(analyse("logistic", {"method": "firth"}, y=y, **rows)), 2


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


def stratified(random):
    stratum = np.arange(300) % 5
    treated, base = events(random, 0.3 + 0.1 * stratum), 0.15 + 0.05 * stratum
    options = {"rows": "treated", "columns": "y", "strata": "stratum"}
    for name, risks, truth in (("ratio", base * 1.8**treated, 1.8), ("difference", base + 0.2 * treated, 0.2)):
        tables = describe("crosstab", options, treated=treated, y=events(random, risks), stratum=stratum)
        yield f"Mantel–Haenszel: risk {name}", named(tables["mantel_haenszel"], f"Risk {name}"), truth


def paired(random):
    before, after = np.divmod(random.choice(4, 100, p=[0.4, 0.2, 0.1, 0.3]), 2)
    options = {"rows": "before", "columns": "after", "paired": True}
    rows = describe("crosstab", options, before=before, after=after)["measures"]
    yield "Paired answers: difference", named(rows, "Difference"), 0.1
    yield "Paired answers: odds ratio, exact", named(rows, "Paired odds"), 2


def spearman(random):
    x, y = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 50).T
    (row,) = describe("correlation", {"measurements": ["x", "y"]}, x=x, y=y)["correlations"]
    limits = {side: row[f"spearman_{side}"] for side in ("low", "high")}
    yield "Spearman’s correlation", limits, 6 / np.pi * np.arcsin(0.6 / 2)


SCENARIOS = (
    *(linear, unequal_variances, logistic, auc, probit, firth),
    *(mixed, mixed_logistic, gee, conditional, stratified, paired, spearman, laplace),
)


def main(studies, names):
    print(f"Monte Carlo error at 95%: {np.sqrt(0.95 * 0.05 / studies):.2%}. An absent interval counts as a miss.")
    for number, scenario in enumerate(SCENARIOS):
        if names and scenario.__name__ not in names:
            continue
        found = {}
        for study in range(studies):
            for name, row, truth in scenario(np.random.default_rng([number, study])):
                limits = np.array([row.get("low"), row.get("high")], float)
                found.setdefault(name, []).append((limits[0] <= truth <= limits[1], np.isnan(limits).any()))
        for name, outcomes in found.items():
            covered, absent = np.sum(outcomes, axis=0)
            print(f"{name:55} {covered / studies:.1%}  ({absent} absent)", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, sys.argv[2:])
