"""Trials with planned visits, and mixed models with AR(1) residuals."""

import numpy as np

from analysis.core.errors import Refusal
from tests.benchmarks.coverage.studies import analyse, describe, named, treatment

VISITS = 4


def trial(random, controls, treated, leaving, effect=0.25):
    """The spread grows with time, and the higher a value, the likelier the patient is to leave after it."""
    steps, arm = np.arange(VISITS + 1), np.repeat([0, 1], [controls, treated])
    spread = np.outer(1 + steps / 4, 1 + steps / 4) * (0.3 + 0.7 * 0.6 ** abs(steps[:, None] - steps))
    values = random.multivariate_normal(0.3 * steps, spread, len(arm)) - effect * steps * arm[:, None]
    leaves = random.random(values.shape) < 2 * leaving / (1 + np.exp(0.3 * steps - values))
    values[:, 2:][leaves[:, 1:-1].cumsum(axis=1) > 0] = np.nan
    return {"arm": arm, **{f"y{step}": values[:, step] for step in steps}}


def repeated(random):
    visits = [f"y{step}" for step in range(1, VISITS + 1)]
    for controls, treated, leaving in ((100, 100, 0.1), (20, 40, 0.1), (10, 20, 0.1), (15, 15, 0.2)):
        name = f"MMRM, {controls} and {treated} patients, {1 - (1 - leaving) ** (VISITS - 1):.0%} drop-out"
        columns = trial(random, controls, treated, leaving)
        try:
            tables = describe("repeated", {"visits": visits, "group": "arm", "baseline": "y0"}, **columns)
        except Refusal:
            tables = {"differences": [{}], "changes": [{}] * (VISITS + 1)}
        # The baseline's slope at the last visit is 2 × (0.3 + 0.7 × 0.6⁴), and changes are at its observed mean.
        start = columns["y0"].mean()
        yield f"{name}: difference at the first visit", tables["differences"][0], -0.25
        yield f"{name}: difference at the last visit", tables["differences"][-1], -1
        yield f"{name}: controls’ last change", tables["changes"][VISITS], 1.2 + (0.6 + 1.4 * 0.6**4 - 1) * start


def serial(random):
    steps, count = np.arange(6), 20
    noise = random.multivariate_normal(0 * steps, 1 + 0.5 ** abs(steps[:, None] - steps), count).ravel()
    group, x = np.divmod(np.arange(6 * count), 6)
    kept = random.random(len(x)) > 0.15
    rows = {"group": group[kept], "x": x[kept], "treated": 1 * (group[kept] < 7)}
    options = {"random": [{"group": "group"}], "residuals": "ar1", "time": "x"}
    tables = analyse("mixed", options, y=noise[kept] + 0.2 * rows["x"] + 0.5 * rows["treated"], **rows)
    yield "Mixed with AR(1), 20 patients: coefficient between groups", treatment(tables), 0.5
    yield "Mixed with AR(1), 20 patients: slope", named(tables["coefficients"], "x"), 0.2
    for name, truth in (("SD of the level", 1), ("Residual SD", 1), ("Correlation of residuals", 0.5)):
        yield f"Mixed with AR(1), 20 patients: {name}", named(tables["random_effects"], name), truth


SCENARIOS = (repeated, serial)
