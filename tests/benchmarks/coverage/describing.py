"""The Describe menu."""

import numpy as np

from tests.benchmarks.coverage.studies import describe, events, named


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


SCENARIOS = stratified, paired, spearman
