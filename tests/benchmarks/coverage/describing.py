"""The Describe menu."""

import numpy as np
from scipy.special import ndtri

from tests.benchmarks.coverage.studies import describe, events, named


def risk_difference(random):
    for sizes, risks in (((20, 180), (0.02, 0.05)), ((40, 40), (0.08, 0.01)), ((15, 15), (0.5, 0.2))):
        treated = np.repeat([1, 0], sizes)
        y = events(random, np.repeat(risks, sizes))
        if y.any():
            tables = describe("crosstab", {"rows": "treated", "columns": "y"}, treated=treated, y=y)
            study = f"{sizes} patients at {risks}"
            yield f"Risk difference, {study}", named(tables["measures"], "Risk difference"), risks[0] - risks[1]
            yield "  with Wald’s interval, as a control: " + study, tables["wald"][0], risks[0] - risks[1]
            ratio = named(tables["measures"], "Risk ratio")
            yield f"Risk ratio, {study}", ratio, risks[0] / risks[1]


def stratified(random):
    stratum = np.arange(300) % 5
    treated, base = events(random, 0.3 + 0.1 * stratum), 0.15 + 0.05 * stratum
    options = {"rows": "treated", "columns": "y", "strata": "stratum"}
    for name, risks, truth in (("ratio", base * 1.8**treated, 1.8), ("difference", base + 0.2 * treated, 0.2)):
        tables = describe("crosstab", options, treated=treated, y=events(random, risks), stratum=stratum)
        yield f"Mantel–Haenszel: risk {name}", named(tables["mantel_haenszel"], f"Risk {name}"), truth
    treated = np.arange(300) < 30
    tables = describe(
        "crosstab", options, treated=treated, y=events(random, base / 5 - 0.03 * treated), stratum=stratum
    )
    yield (
        "Mantel–Haenszel: risk difference, 30 of 300 exposed, rare",
        named(tables["mantel_haenszel"], "Risk diff"),
        -0.03,
    )


def paired(random):
    options = {"rows": "before", "columns": "after", "paired": True}
    before, after = np.divmod(random.choice(4, 100, p=[0.4, 0.2, 0.1, 0.3]), 2)
    rows = describe("crosstab", options, before=before, after=after)["measures"]
    yield "Paired answers: difference", named(rows, "Difference"), 0.1
    yield "Paired answers: odds ratio, exact", named(rows, "Paired odds"), 2
    before, after = np.divmod(random.choice(4, 25, p=[0.5, 0.09, 0.01, 0.4]), 2)
    rows = describe("crosstab", options, before=before, after=after)["measures"]
    yield "Paired answers: difference, 25 pairs that seldom differ", named(rows, "Difference"), 0.08


def spearman(random):
    x, y = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 50).T
    (row,) = describe("correlation", {"measurements": ["x", "y"]}, x=x, y=y)["correlations"]
    limits = {side: row[f"spearman_{side}"] for side in ("low", "high")}
    yield "Spearman’s correlation", limits, 6 / np.pi * np.arcsin(0.6 / 2)


def marker(random):
    for ill, well, area, spread in ((15, 15, 0.95, 1), (10, 190, 0.95, 1), (20, 180, 0.95, 2), (8, 40, 0.75, 1)):
        y = np.arange(ill + well) < ill
        x = np.where(
            y, ndtri(area) * np.hypot(1, spread) + spread * random.normal(size=len(y)), random.normal(size=len(y))
        )
        found, delong = describe("biomarker", {"outcome": "y", "marker": "x", "positive": "high"}, x=x, y=y)["auc"]
        study = f"{area}, {ill} events in {len(y)}, SD ratio {spread}"
        yield f"AUC of {study}", found, area
        yield f"  with DeLong’s interval, as a control: {study}", delong, area


def shifts(random):
    group = np.arange(48) < 8
    tables = describe("compare_groups", {"outcome": "y", "group": "g"}, y=random.lognormal(size=48) + group, g=group)
    yield "Hodges–Lehmann difference, 8 and 40 skewed values", tables["tests"][2], 1
    (row,) = describe("summaries", {"describe": ["y"], "plots": False}, y=random.lognormal(size=15))["medians"]
    yield "Median of 15 skewed values", {"low": row["median_low"], "high": row["median_high"]}, 1


def diagnostic(random):
    ill = np.arange(100) < 15
    options = {"tests": ["test"], "outcome": "ill", "prevalence": 0.02}
    rows = describe("diagnostic", options, test=events(random, np.where(ill, 0.9, 0.03)), ill=ill)["accuracy"]
    yield "Positive likelihood ratio, 15 diseased in 100", named(rows, "Positive likelihood"), 30
    yield "Negative likelihood ratio, the same", named(rows, "Negative likelihood"), 0.1 / 0.97
    yield (
        "Predictive value at a prevalence of 2%, the same",
        named(rows, "Positive predictive value, at"),
        0.018 / (0.018 + 0.98 * 0.03),
    )


def kappa(random):
    """A rater gives the truth with probability √κ, and otherwise answers at random: every kappa is then κ."""
    for n, raters, shares, truth in (
        (30, 2, (0.5, 0.5), 0.8),
        (100, 2, (0.93, 0.07), 0.6),
        (50, 2, (0.6, 0.4), 0.1),
        (40, 2, (0.4, 0.3, 0.2, 0.1), 0.75),
        (25, 4, (0.5, 0.3, 0.2), 0.6),
        (60, 3, (0.9, 0.1), 0.7),
    ):
        real, *guesses = random.choice(len(shares), (raters + 1, n), p=shares)
        readings = {f"r{at}": np.where(random.random(n) < truth**0.5, real, guess) for at, guess in enumerate(guesses)}
        if all(map(np.ptp, readings.values())):
            *_, row, _ = describe("agreement", {"raters": list(readings), "scale": "ordered"}, **readings)["kappa"]
            study = f"{truth}, {n} patients, {raters} raters, shares {shares}"
            yield f"Kappa of {study}", row, truth
            wald = {"low": row["estimate"] - 1.96 * row["se"], "high": row["estimate"] + 1.96 * row["se"]}
            yield "  ± 1.96 SE, as a control: " + study, wald, truth


def measurements(random):
    a, b = 2 * random.normal(size=15) + random.normal(size=(2, 15))
    rows = describe("agreement", {"raters": ["a", "b"]}, a=a, b=b)["agreement"]
    yield "ICC, 15 patients", rows[0], 0.8
    yield "Upper limit of agreement, the same", named(rows, "Upper"), ndtri(0.975) * np.sqrt(2)
    items = dict(zip("abcd", random.normal(size=30) + random.normal(size=(4, 30)), strict=True))
    yield (
        "Cronbach’s alpha, 30 patients",
        describe("agreement", {"raters": list(items), "scale": "items"}, **items)["alpha"][0],
        0.8,
    )


SCENARIOS = risk_difference, stratified, paired, spearman, marker, shifts, diagnostic, kappa, measurements
