"""Counts, risk ratios, ordered and unordered outcomes, subgroups and pairs."""

import numpy as np
from scipy.special import expit, softmax

from tests.benchmarks.coverage.studies import analyse, events, named, patients, treatment

# A count of 99 is no missing code here.
NO_CODES = {"variables": {"y": {"missing": []}}}
CUTS = np.array([-1.5, 0, 1, 2.5])


def counts(random):
    spreads = {
        "Poisson": lambda n: 1,
        "gamma": lambda n: random.gamma(1, 1, n),
        "lognormal": lambda n: random.lognormal(-0.5, 1, n),
    }
    for count, rate, spread in ((30, 3, "gamma"), (100, 0.25, "Poisson"), (200, 3, "gamma"), (200, 3, "lognormal")):
        rows, years = patients(random, count), random.uniform(0.5, 2, count)
        y = random.poisson(rate * years * np.exp(0.4 * rows["x"] - 0.3 * rows["treated"]) * spreads[spread](count))
        tables, name = (
            analyse("count", {"person_time": "years", **NO_CODES}, y=y, years=years, **rows),
            f"Counts, {count} {spread}",
        )
        per = tables["crude_rates"][0]["estimate"] * years.sum() / y.sum()
        yield f"{name}: coefficient", treatment(tables), -0.3
        yield f"{name}: adjusted rate", tables["adjusted"][0], per * rate * np.exp(0.4 * rows["x"]).mean()
        truth = per * rate * np.average(np.exp(0.4 * rows["x"] - 0.3 * rows["treated"]), weights=years)
        yield f"{name}: crude rate", tables["crude_rates"][0], truth


def grouped_counts(random):
    ward = np.repeat(np.arange(12), random.integers(4, 16, 12))
    rows = {"x": random.normal(size=len(ward)), "treated": ward % 2, "ward": ward}
    signal = 0.7 + 0.3 * rows["x"] - 0.3 * rows["treated"] + random.normal(0, 0.5, 12)[ward]
    y = random.poisson(np.exp(signal) * random.gamma(2, 0.5, len(ward)))
    for name, key, options in (
        ("Poisson GEE", "gee", {"model": "count", "cluster": "ward"}),
        ("Mixed counts", "mixed_count", {"random": [{"group": "ward"}]}),
    ):
        tables = analyse(key, options | NO_CODES, y=y, **rows)
        yield f"{name}, 12 wards: between them", treatment(tables), -0.3
        yield f"{name}, 12 wards: within them", named(tables["coefficients"], "x"), 0.3
    yield "Mixed counts, 12 wards: τ", tables["random_effects"][0], 0.5


def risk_ratios(random):
    for count, risk in ((80, 0.3), (400, 0.04)):
        rows = {"x": random.uniform(-1, 1, count), "treated": random.random(count) < 0.3}
        y = events(random, risk * np.exp(0.3 * rows["x"] + 0.5 * rows["treated"]))
        yield (
            f"Risk ratio, {count} at a risk of {risk}",
            treatment(analyse("logistic", {"link": "log"}, y=y, **rows)),
            0.5,
        )


def ordinal(random):
    for count in (50, 200):
        rows = patients(random, count)
        y = np.digitize(0.6 * rows["x"] + 0.7 * rows["treated"] + random.logistic(size=count), CUTS)
        tables = analyse("ordinal", {}, y=y, **rows)
        yield f"Ordinal, {count}: coefficient", treatment(tables), 0.7
        yield f"Ordinal, {count}: adjusted share", tables["adjusted"][0], expit(CUTS[0] - 0.6 * rows["x"]).mean()


def multinomial(random):
    rows = patients(random, 150)
    logits = np.outer(rows["x"], [0, 0.5, -0.5]) + np.array([0, -0.3, -1])
    y = (logits + np.outer(rows["treated"], [0, 0.7, 0]) + random.gumbel(size=(150, 3))).argmax(axis=1)
    tables = analyse("multinomial", {}, y=y, **rows)
    yield "Multinomial: coefficient", treatment(tables), 0.7
    yield "Multinomial: adjusted share", tables["adjusted"][-2], softmax(logits, axis=1)[:, 2].mean()


def subgroups(random):
    rows = patients(random, 300) | {"site": random.choice(list("abc"), 300, p=[0.2, 0.3, 0.5])}
    y = events(random, expit(-0.5 + 0.5 * rows["x"] + 0.7 * rows["treated"] + 0.5 * (rows["site"] == "c")))
    options = {"terms": ["x", "treated", "site"], "exposure": "treated", "subgroups": ["site"], "pairs": "site"}
    tables = analyse("logistic", options, y=y, **rows)
    yield "Subgroups: odds ratio in the smallest", tables["subgroups"][1], np.exp(0.7)
    yield "Pairs: odds ratio", tables["pairs"][-1], np.exp(0.5)


SCENARIOS = counts, grouped_counts, risk_ratios, ordinal, multinomial, subgroups
